"""Each file holds a ball whose colour at ``p`` is ``128 + 90 p``, as some exporter writes it."""

import base64
import io
import json
import shutil
import zipfile

import numpy as np
import pytest
import trimesh
from PIL import Image

from skachene import InputError, NMSCounter, SphericalProjector, detect
from skachene.io import read_scan
from skachene.io.scan import archives, textures
from skachene.io.scan.companions import companion_files
from skachene.results.status import Status

BALL = trimesh.creation.icosphere(3)
CORNERS = BALL.triangles.reshape(-1, 3)
COLORS = 128 + 90 * CORNERS
LINEAR = ((COLORS / 255 + 0.055) / 1.055) ** 2.4
# The upper half is on the left of the texture, and the lower on the right. v runs upwards.
_LOWER = np.repeat(BALL.triangles_center[:, 2] < 0, 3)
_FLAT = CORNERS[:, :2] / (1 + np.where(_LOWER, -1, 1) * CORNERS[:, 2])[:, None]
UV = (_FLAT / 2.6 + 0.5 + np.outer(_LOWER, [1, 0])) / [2, 1]


def _paint():
    rows, columns = (np.indices((128, 256)) + 0.5) / 128
    x, y = (columns % 1 - 0.5) * 2.6, (0.5 - rows) * 2.6
    z = (1 - x * x - y * y) * np.where(columns > 1, -1, 1)
    stream, places = io.BytesIO(), np.dstack([2 * x, 2 * y, z]) / (1 + x * x + y * y)[..., None]
    Image.fromarray(np.uint8(128.5 + 90 * places)).save(stream, "PNG")
    return stream.getvalue()


PNG = _paint()


def assert_ball(path):
    (surface,) = SphericalProjector(6).transform([path])
    places = surface.to_points(surface.pixel_grid())
    np.testing.assert_allclose(np.linalg.norm(places, axis=1), 1, atol=0.02)
    np.testing.assert_allclose(surface.color.reshape(-1, 3), 128 + 90 * places, atol=5)
    assert not read_scan(path).lost_color


def assert_lost(path, cause):
    counter = NMSCounter()
    (surface,) = SphericalProjector(6).transform([path])
    (found,) = detect(counter.fit([surface]), [surface])
    (reason,) = [r for r in Status.parse(found.status).reasons if r.code == "lost_color"]
    assert cause in reason


def gltf(folder, attributes=None, primitive=None, texture=None, image=PNG, **header):
    """Write a.gltf, with its buffer and its texture beside it."""
    down = np.float32(UV * [1, -1] + [0, 1])
    arrays = {"POSITION": np.float32(CORNERS), "TEXCOORD_0": down} | (attributes or {})
    data, views, accessors = b"", [], []
    for array in arrays.values():
        padded = np.pad(array, ((0, 0), (0, -array.shape[1] % 4)))  # As quantised files are.
        stride = padded.shape[1] * array.itemsize
        views.append(
            {
                "buffer": 0,
                "byteOffset": len(data),
                "byteLength": padded.nbytes,
                "byteStride": stride,
            }
        )
        kind = {"f4": 5126, "u1": 5121, "i2": 5122, "u2": 5123, "u4": 5125}[array.dtype.str[1:]]
        accessors.append(
            {
                "bufferView": len(accessors),
                "count": len(array),
                "componentType": kind,
                "type": ["SCALAR", "VEC2", "VEC3", "VEC4"][array.shape[1] - 1],
                "normalized": kind < 5125,
            }
        )
        data += padded.tobytes()
    numbers = {name: number for number, name in enumerate(arrays)}
    own = {"indices": numbers.pop("indices")} if "indices" in numbers else {}
    document = {
        "asset": {"version": "2.0"},
        "nodes": [{"mesh": 0}],
        "meshes": [
            {"primitives": [{"attributes": numbers, "material": 0} | own | (primitive or {})]}
        ],
        "materials": [
            {"pbrMetallicRoughness": {"baseColorTexture": {"index": 0} | (texture or {})}}
        ],
        "textures": [{"source": 0, "sampler": 0}],
        "samplers": [{}],
        "images": [{"uri": "the%20skin.png"}],
        "buffers": [{"uri": "a.bin", "byteLength": len(data)}],
        "bufferViews": views,
        "accessors": accessors,
    }
    (folder / "a.bin").write_bytes(data)
    (folder / "the skin.png").write_bytes(image)
    (folder / "a.gltf").write_text(json.dumps(document | header))
    return folder / "a.gltf"


def transformed():
    """Coordinates that a quarter turn takes from (u, v) to (v, -u), as the extension defines it."""
    u, v = (UV * [1, -1] + [0, 1] - [0.25, 0.5]).T
    transform = {"offset": [0.25, 0.5], "rotation": np.pi / 2, "scale": [2, -4], "texCoord": 1}
    return {
        "attributes": {"TEXCOORD_1": np.float32(np.c_[-v / 2, u / -4])},
        "texture": {"extensions": {"KHR_texture_transform": transform}},
    }


GLTF = {
    "plain": {},
    "embedded": {"images": [{"uri": "data:image/png;base64," + base64.b64encode(PNG).decode()}]},
    "transformed": transformed(),
    "second coordinates": {
        "attributes": {"TEXCOORD_0": np.float32(0 * UV), "TEXCOORD_1": np.float32(UV * [1, -1])},
        "texture": {"texCoord": 1},
    },
    "quantised": {
        "attributes": {
            "POSITION": np.int16(CORNERS * 32767 / 2),
            "TEXCOORD_0": np.uint16((UV * [1, -1] + [0, 1]) * 65535),
        },
        "nodes": [{"mesh": 0}, {"children": [0], "scale": [2, 2, 2]}],
        "extensionsRequired": ["KHR_mesh_quantization"],
    },
    "mirrored": {
        "attributes": {"TEXCOORD_0": np.float32([2, 1] + UV * [-1, 1])},
        "samplers": [{"wrapS": 33648, "wrapT": 33648}],
    },
    "linear floats": {"attributes": {"COLOR_0": np.float32(LINEAR)}, "materials": [{}]},
    "linear shorts": {"attributes": {"COLOR_0": np.uint16(LINEAR * 65535)}, "materials": [{}]},
    "emissive": {"materials": [{"emissiveTexture": {"index": 0}, "emissiveFactor": [1, 1, 1]}]},
    "glossiness": {
        "materials": [
            {
                "extensions": {
                    "KHR_materials_pbrSpecularGlossiness": {"diffuseTexture": {"index": 0}}
                }
            }
        ]
    },
    "newer image": {"textures": [{"extensions": {"EXT_texture_webp": {"source": 0}}}]},
    "another scene": {
        "nodes": [{"mesh": 0, "scale": [0.7] * 3}, {"mesh": 0}],
        "scenes": [{"nodes": [0]}, {"nodes": [1]}],
        "scene": 1,
    },
}


@pytest.mark.parametrize("case", GLTF)
def test_gltf(tmp_path, case):
    assert_ball(gltf(tmp_path, **GLTF[case]))


def test_a_clamped_texture_keeps_its_edge(tmp_path):
    beyond = {"TEXCOORD_0": np.float32(np.add(UV, [1, 0]))}
    (surface,) = SphericalProjector(6).transform(
        [gltf(tmp_path, beyond, samplers=[{"wrapS": 33071}])]
    )
    edge = np.asarray(Image.open(io.BytesIO(PNG)))[:, -1, 0]
    assert surface.color[..., 0].min() >= edge.min()


@pytest.mark.parametrize(
    ("mode", "faces"), [(5, [[0, 1, 2], [3, 2, 1]]), (6, [[0, 1, 2], [0, 2, 3]])]
)
def test_gltf_strips_and_fans(tmp_path, mode, faces):
    path = gltf(tmp_path, {"indices": np.uint32([[0], [1], [2], [3]])}, {"mode": mode})
    assert read_scan(path).faces.tolist() == faces


@pytest.mark.parametrize(
    ("header", "cause"),
    [
        ({"accessors": [{"componentType": 5126, "type": "VEC3", "count": 7 * 10**7}]}, "no data"),
        ({"buffers": [{"uri": "../a.bin2", "byteLength": 1}]}, "a.bin2, is not in its folder"),
        ({"nodes": [{"children": [0]}], "scenes": [{"nodes": [0]}]}, "tree"),
    ],
)
def test_damaged_gltf_is_refused(tmp_path, header, cause):
    with pytest.raises(InputError, match=cause):
        read_scan(gltf(tmp_path, **header))


def obj(folder, statement="map_Kd t.png", head="mtllib m.mtl\nusemtl my  skin", uv=UV, at="t.png"):
    text = [head, *(f"v {x} {y} {z}" for x, y, z in CORNERS), *(f"vt {u} {v}" for u, v in uv)]
    text += [f"f {i}/{i} {i + 1}/{i + 1} {i + 2}/{i + 2}" for i in range(1, len(CORNERS), 3)]
    (folder / at).parent.mkdir(parents=True, exist_ok=True)
    (folder / at).write_bytes(PNG)
    (folder / "m.mtl").write_text(f"newmtl my skin\r\n\tKd 0.4\r\n\t{statement}\r\n", "cp1252")
    (folder / "n.mtl").write_text("newmtl other\nKd 1 1 1\n")
    (folder / "a.obj").write_text("\n".join(text))
    return folder / "a.obj"


OBJ = {
    "backslashes": {"statement": r"map_Kd .\Textures\T.PNG", "at": "textures/t.png"},
    "another machine": {
        "statement": r'map_Kd "C:\My scans\maps\épi 1.png"',
        "at": "maps/épi 1.png",
    },
    "options": {
        "statement": "map_kd -bm 1 -s 2 4 1 -clamp on -o 0.5 t.png",
        "uv": (UV - [0.5, 0]) / [2, 4],
    },
    "ambient": {"statement": "map_Ka t.png"},
    "two libraries": {"head": "mtllib n.mtl m.mtl\nusemtl my skin"},
    "two lines": {"head": "# mtllib old.mtl\nmtllib n.mtl\nmtllib m.mtl\nusemtl my skin"},
    "no usemtl": {"head": "mtllib m.mtl"},
}


@pytest.mark.parametrize("case", OBJ)
def test_obj(tmp_path, case):
    assert_ball(obj(tmp_path, **OBJ[case]))
    assert companion_files(tmp_path / "a.obj")[-1].read_bytes() == PNG


@pytest.mark.parametrize("white", [1, 255])
def test_obj_vertex_colours(tmp_path, white):
    rows = np.c_[BALL.vertices, (128 + 90 * BALL.vertices) * white / 255]
    lines = [f"v {' '.join(map(str, row))}" for row in rows]
    (tmp_path / "a.obj").write_text(
        "\n".join(lines + [f"f {a} {b} {c}" for a, b, c in BALL.faces + 1])
    )
    assert_ball(tmp_path / "a.obj")


def ply(folder, comment="", **elements):
    """Each element is its properties' declarations, and its rows."""
    lines = ["ply", "format ascii 1.0", f"comment {comment}"]
    for name, (properties, rows) in elements.items():
        lines += [f"element {name} {len(rows)}", *(f"property {p}" for p in properties.split(","))]
    lines.append("end_header")
    lines += [" ".join(f"{v:g}" for v in row) for _, rows in elements.values() for row in rows]
    (folder / "a.ply").write_text("\n".join(lines) + "\n")
    return folder / "a.ply"


XYZ = "float x,float y,float z"
FACES = "list uchar int vertex_indices", np.c_[np.full(len(BALL.faces), 3), BALL.faces]


def test_artecs_textures_in_any_order(tmp_path):
    order = np.random.default_rng(0).permutation(len(BALL.faces))
    rows = np.c_[order % 2, order, np.full(len(order), 3), 3 * order[:, None] + [0, 1, 2]]
    path = ply(
        tmp_path,
        vertex=(XYZ, BALL.vertices),
        face=FACES,
        multi_texture_vertex=("uchar tx,float u,float v", np.c_[0 * UV[:, 0], UV]),
        multi_texture_face=("uchar tx,uint tn,list uchar int texture_vertex_indices", rows),
    )
    (tmp_path / "a_0.png").write_bytes(PNG)
    assert_lost(path, "texture 1: it is not in the scan's folder")
    Image.open(io.BytesIO(PNG)).save(tmp_path / "a_1.jpg", quality=100, subsampling=0)
    assert_ball(path)


@pytest.mark.parametrize(
    ("properties", "convert"),
    [
        (
            "float f_dc_0,float f_dc_1,float f_dc_2",
            lambda rgb: (rgb / 255 - 0.5) * 2 * np.sqrt(np.pi),
        ),
        ("ushort red,ushort green,ushort blue", lambda rgb: np.round(rgb * 1023 / 255)),
        ("ushort Red,ushort Green,ushort Blue", lambda rgb: np.round(rgb * 257)),
    ],
)
def test_ply_colours(tmp_path, properties, convert):
    rows = np.c_[BALL.vertices, convert(128 + 90 * BALL.vertices)]
    assert_ball(ply(tmp_path, vertex=(f"{XYZ},{properties}", rows), face=FACES))


def test_colour_that_cannot_be_read_is_named(tmp_path):
    assert_lost(gltf(tmp_path, image=b"\xabKTX 20"), "the skin.png: it is not PNG")
    assert_lost(gltf(tmp_path, image=PNG[:999]), "the skin.png: it cannot be read")
    assert_lost(obj(tmp_path, "map_Kd u.png"), "u.png: it is not in the scan's folder")
    assert_lost(obj(tmp_path, head="mtllib gone.mtl"), "gone.mtl")
    assert_lost(
        ply(tmp_path, "TextureFile t.png", vertex=(XYZ, BALL.vertices), face=FACES), "coordinates"
    )


def test_textures_come_only_from_the_scans_folder(tmp_path):
    (tmp_path / "outside.png").write_bytes(PNG)
    for name in ("../outside.png", tmp_path / "outside.png"):
        assert_lost(obj(tmp_path / "scan", f"map_Kd {name}"), "outside.png: it is not in")


def test_a_texture_past_pillows_limit_is_reduced(tmp_path, monkeypatch):
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 1000)
    monkeypatch.setattr(textures, "KEPT_TEXTURE_PIXELS", 64 * 128)
    assert read_scan(obj(tmp_path)).textures[0].image.shape == (64, 128, 3)
    assert Image.MAX_IMAGE_PIXELS == 1000
    monkeypatch.setattr(textures, "MAX_TEXTURE_PIXELS", 1000)
    assert "limit" in read_scan(obj(tmp_path)).lost_color[0]


def test_a_zip_of_one_scan(tmp_path, monkeypatch):
    obj(tmp_path / "export/berry", r"map_Kd maps\t.png", at="maps/t.png")
    path = shutil.make_archive(tmp_path / "a", "zip", tmp_path / "export")
    with zipfile.ZipFile(path, "a") as archive:
        for name in ("__MACOSX/berry/._a.obj", "berry/../../../out.txt", f"{tmp_path}/out.txt"):
            archive.writestr(name, "text")
    assert_ball(path)
    assert sorted(file.name for file in tmp_path.iterdir()) == ["a.zip", "export"]
    monkeypatch.setattr(archives, "MAX_FILE_BYTES", 10_000)
    with pytest.raises(InputError, match=r"a\.zip: unpacked, it is larger"):
        read_scan(path)
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr("b.stl", "")
    with pytest.raises(InputError, match="2 scans"):
        read_scan(path)


@pytest.mark.parametrize("textured", [True, False])
def test_usdz(tmp_path, textured):
    sdf = pytest.importorskip("pxr.Sdf")

    def listed(rows):
        return str([tuple(row) for row in rows.tolist()])

    uv = listed((UV - 0.5) @ [[0, -1], [1, 0]] / 2)
    painted = f"""texCoord2f[] primvars:map = {uv} (interpolation = "faceVarying")
        rel material:binding = </Skin>"""
    plain = f'color3f[] primvars:displayColor = {listed(LINEAR)} (interpolation = "faceVarying")'
    (tmp_path / "a.usda").write_text(f"""#usda 1.0
    def Mesh "Berry" (prepend apiSchemas = ["MaterialBindingAPI"]) {{
        point3f[] points = {listed(BALL.vertices - 5)}
        double3 xformOp:translate = (5, 5, 5)
        uniform token[] xformOpOrder = ["xformOp:translate"]
        int[] faceVertexCounts = {[3] * len(BALL.faces)}
        int[] faceVertexIndices = {BALL.faces.ravel().tolist()}
        {painted if textured else plain}
    }}
    def Material "Skin" {{
        token outputs:surface.connect = </Skin/Surface.outputs:surface>
        def Shader "Surface" {{
            uniform token info:id = "UsdPreviewSurface"
            color3f inputs:diffuseColor.connect = </Skin/Image.outputs:rgb>
            token outputs:surface
        }}
        def Shader "Image" {{
            uniform token info:id = "UsdUVTexture"
            asset inputs:file = @0/t.png@
            float2 inputs:st.connect = </Skin/Turn.outputs:result>
            float3 outputs:rgb
        }}
        def Shader "Turn" {{
            uniform token info:id = "UsdTransform2d"
            float inputs:rotation = 90
            float2 inputs:scale = (2, 2)
            float2 inputs:translation = (0.5, 0.5)
            float2 inputs:in.connect = </Skin/Reader.outputs:result>
            float2 outputs:result
        }}
        def Shader "Reader" {{
            uniform token info:id = "UsdPrimvarReader_float2"
            string inputs:varname = "map"
            float2 outputs:result
        }}
    }}""")
    sdf.Layer.FindOrOpen(str(tmp_path / "a.usda")).Export(str(tmp_path / "a.usdc"))
    with zipfile.ZipFile(tmp_path / "a.usdz", "w") as archive:
        archive.write(tmp_path / "a.usdc", "a.usdc")
        archive.writestr("0/t.png", PNG)
    assert_ball(tmp_path / "a.usdz")
    (tmp_path / "b.usdz").write_bytes((tmp_path / "a.usdz").read_bytes().replace(b"PXR", b"PXS"))
    with pytest.raises(InputError, match="checksums"):
        read_scan(tmp_path / "b.usdz")


def test_third_party_balls(shared_data):
    for folder in (shared_data / "odd/balls").iterdir():
        (path,) = folder.glob(f"{folder.name}.*")
        scan = read_scan(path)
        if scan.textures:
            (surface,) = SphericalProjector(6).transform([scan])
            places, colors = surface.to_points(surface.pixel_grid()), surface.color.reshape(-1, 3)
            assert np.quantile(np.abs(colors - 90 * places - 128), 0.95) < 6, path
        elif scan.colors is not None:
            np.testing.assert_allclose(scan.colors, 128 + 90 * scan.vertices, atol=6)
        else:
            assert scan.lost_color or len(scan.faces) == 1, path
