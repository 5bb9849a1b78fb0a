import json
import struct
import sys

import numpy as np
import pytest
import trimesh
from PIL import Image
from pypcd4 import Encoding, PointCloud

from skachene import InputError
from skachene.io import Scan, read_scan
from skachene.io.files import limits

BALL = trimesh.creation.icosphere(2)
COLORS = np.random.default_rng(0).integers(0, 256, (len(BALL.vertices), 3), dtype=np.uint8)
MESHES = ["ply", "ascii.ply", "stl", "ascii.stl", "obj", "off", "glb"]
CLOUDS = ["xyz", "binary.pcd", "ascii.pcd", "binary_compressed.pcd", "cloud.ply"]
TRIANGLE = "v 0 0 0\nv 1 0 0\nv 0 1 0\n"
PCD = "FIELDS x y z\nSIZE 4 4 4\nTYPE F F F\nCOUNT {0}\nWIDTH {1}\nPOINTS {1}\nDATA {2}\n"


def save(folder, kind):
    path = folder / f"ball.{kind}"
    mesh = trimesh.Trimesh(BALL.vertices, BALL.faces, vertex_colors=COLORS, process=False)
    if kind.endswith("pcd"):
        rows = np.c_[BALL.vertices.astype(np.float32), PointCloud.encode_rgb(COLORS)]
        cloud = PointCloud.from_xyzrgb_points(rows)
        if kind == "ascii.pcd":  # As PCL writes it, with the colour as an integer.
            header = cloud.metadata.derive(type=tuple("FFFU")).compose_header(Encoding.ASCII)
            rows = np.c_[BALL.vertices, COLORS @ [65536, 256, 1]]
            np.savetxt(path, rows, "%.8g", header=header.strip(), comments="")
        else:
            cloud.save(path, Encoding(kind.split(".")[0]))
    elif kind in CLOUDS:
        trimesh.PointCloud(BALL.vertices, COLORS).export(path)
    elif kind == "ascii.ply":
        mesh.export(path, encoding="ascii")
    else:
        mesh.export(path, file_type="stl_ascii" if kind == "ascii.stl" else kind)
    return path


def write(folder, name, content):
    path = folder / name
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def ply(vertices, faces, body, encoding="ascii", face_properties="", comment="comment none"):
    header = (
        f"ply\nformat {encoding} 1.0\n{comment}\nelement vertex {vertices}\n"
        "property float x\nproperty float y\nproperty float z\n"
        f"element face {faces}\nproperty list uchar int vertex_indices\n{face_properties}"
        "end_header\n"
    )
    return header.encode() + (body.encode() if isinstance(body, str) else body)


def edit_glb(data, change):
    length = struct.unpack("<I", data[12:16])[0]
    header = json.loads(data[20 : 20 + length])
    change(header)
    text, rest = json.dumps(header).encode(), data[20 + length :]
    text += b" " * (-len(text) % 4)
    return data[:8] + struct.pack("<II", 20 + len(text + rest), len(text)) + b"JSON" + text + rest


def area(scan):
    return trimesh.triangles.area(scan.vertices[scan.faces]).sum()


def assert_refused(path, cause):
    with pytest.raises(InputError, match=cause) as caught:
        read_scan(path)
    assert str(caught.value).startswith(f"{path}: ") and "\n" not in str(caught.value)


@pytest.mark.parametrize("kind", MESHES + CLOUDS)
def test_every_format_gives_the_same_geometry_and_colour(tmp_path, kind):
    path = save(tmp_path, kind).rename(tmp_path / f"Fraise à côté.{kind.upper()}")
    scan = read_scan(path)
    assert scan.name == str(path)
    assert (scan.vertices.dtype, scan.faces.dtype) == (np.float64, np.int32)
    assert scan.vertices.flags.c_contiguous and scan.faces.flags.c_contiguous
    if kind in MESHES:
        np.testing.assert_allclose(scan.vertices[scan.faces], BALL.triangles, atol=1e-6)
    else:
        np.testing.assert_allclose(scan.vertices, BALL.vertices, atol=1e-6)
        assert scan.faces.shape == (0, 3)
    if kind.endswith(("stl", "off")):
        assert scan.colors is None
    else:
        np.testing.assert_array_equal(scan.colors, COLORS)


@pytest.mark.parametrize("kind", [k for k in MESHES + CLOUDS if k not in ("obj", "xyz")])
def test_a_cut_anywhere_is_refused(tmp_path, kind):
    path = save(tmp_path, kind)
    data = path.read_bytes()
    for length in np.linspace(1, len(data) - 30, 25).astype(int):
        path.write_bytes(data[:length])
        assert_refused(path, "truncated|header|not a PLY")


@pytest.mark.parametrize("kind", MESHES + CLOUDS)
def test_damaged_bytes_give_a_valid_scan_or_one_line(tmp_path, kind):
    path = save(tmp_path, kind)
    original = np.frombuffer(path.read_bytes(), np.uint8)
    rng = np.random.default_rng(0)
    for reach in [300, len(original)] * 10:
        data = original.copy()
        data[rng.integers(reach, size=3)] = rng.integers(256, size=3)
        path.write_bytes(data.tobytes())
        try:
            scan = read_scan(path)
        except InputError as error:
            assert "\n" not in str(error) and len(str(error)) < 500
        else:
            assert np.isfinite(scan.vertices).all() and (scan.faces < len(scan.vertices)).all()


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.ply", "", "empty"),
        ("a.txt", "1 2 3", "must end in"),
        ("a.ply", "<html>", "not a PLY"),
        ("a.ply", ply(0, 0, ""), "no points"),
        ("a.stl", bytes(84), "no points"),
        ("a.obj", "# nothing\n", "no points"),
        ("a.xyz", "x y z\n", "no points"),
        ("a.ply", ply(4_000_000_000, 0, "0 0 0"), "4,000,000,000 points are more than the limit"),
        ("a.ply", ply(3, 4_000_000_000, b"", "binary_little_endian"), "faces are more than"),
        ("a.ply", ply(20_000_000, 0, "0 0 0\n"), "truncated"),
        ("a.stl", bytes(80) + b"\xff" * 54, "truncated"),
        ("a.off", "OFF\n4000000000 1 0\n0 0 0\n", "limit"),
        ("a.pcd", "FIELDS x y z\nPOINTS 4000000000\nDATA binary\n", "limit"),
        ("a.ply", ply(3, 1, "0 0 0\n1 nan 0\n0 1 0\n3 0 1 2\n"), "point 1 has a non-finite"),
        ("a.xyz", "x y z\nnan nan nan\n1 inf 0\n", "no points"),
        ("a.pcd", PCD.format("1 1 100000000", 9, "binary"), "values a point are more than"),
        ("a.pcd", PCD.format("1 1 4000", 9_000_000, "binary"), "limit of 4 GB"),
        ("a.pcd", PCD.format("1 1 1", 9, "binary_compressed") + "~" * 99, "size that it states"),
        ("a.obj", "v 0 0 0\nv 1 nan 0\nv 0 1 0\nf 1 2 3\n", "non-finite"),
        ("a.ply", ply(3, 1, "0 0 0\n1 0 0\n0 1 0\n3 0 1 3\n"), r"index \(3\) is out of range"),
        ("a.ply", ply(3, 1, "0 0 0\n1 0 0\n0 1 0\n3 0 1 -1\n"), r"index \(-1\) is out of range"),
        ("a.off", "OFF\n3 1 0\n0 0 0\n1 0 0\n0 1 0\n3 0 1 7\n", "index"),
        ("a.obj", TRIANGLE + "f 1 2 4\n", "out of range"),
        ("a.obj", TRIANGLE + "f 0 1 2\n", "out of range"),
        ("a.obj", TRIANGLE + "f -1 -2 -4\n", "out of range"),
        ("a.obj", TRIANGLE + "f 1 2 3\nf 1 2", "truncated"),
        ("a.obj", TRIANGLE + "v 1 2", "truncated"),
        ("a.obj", TRIANGLE + "v 1,5 2,5 0,0\n", "line 4 is damaged"),
        ("a.obj", TRIANGLE + "vt 0 0\nf 1/1 2/1 3", "truncated"),
        ("a.obj", TRIANGLE + "vt 0 0\nf 1/1 2/1 3/2\n", "out of range"),
        ("a.obj", TRIANGLE + "f 1 2 99999999999999999999999\n", "out of range"),
        ("a.obj", "# Vertices: 3\n# Faces: 2\n" + TRIANGLE + "f 1 2 3\n", "truncated"),
        ("a.xyz", "0 0 0\n1 0 0\n0 1", "truncated"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 15 else "",
)
def test_bad_files_are_refused_with_their_cause(tmp_path, name, content, cause):
    assert_refused(write(tmp_path, name, content), cause)


def test_other_things_than_scans_are_refused(tmp_path):
    assert_refused(tmp_path / "absent.stl", "no such file")
    assert_refused(tmp_path, "folder")
    with pytest.raises(InputError, match="sample 3: expected a path or a trimesh object, got int"):
        read_scan(7, name="sample 3")
    with pytest.raises(InputError, match="mine: a face index"):
        read_scan(Scan(vertices=np.eye(3), faces=np.array([[0, 1, 3]]), name="mine"))


@pytest.mark.parametrize("kind", MESHES + CLOUDS)
def test_limits_hold_in_every_format(tmp_path, monkeypatch, kind):
    path = save(tmp_path, kind)
    monkeypatch.setattr(limits, "MAX_FACES" if kind in MESHES else "MAX_POINTS", 100)
    assert_refused(path, "more than the limit of 100")


@pytest.mark.parametrize("kind", ["ply", "obj", "off", "xyz"])
def test_far_coordinates_keep_their_detail(tmp_path, kind):
    points = 1e6 + np.array([[0, 0, 0], [0.001, 0, 0], [0, 0.002, 0]])
    rows = "".join(f"{'v ' * (kind == 'obj')}{x} {y} {z}\n" for x, y, z in points)
    content = {"ply": ply(3, 0, rows), "off": f"OFF\n3 0 0\n{rows}"}.get(kind, rows)
    scan = read_scan(write(tmp_path, f"a.{kind}", content))
    np.testing.assert_allclose(scan.vertices, points, rtol=0, atol=1e-8)


@pytest.mark.parametrize("order", ["", "<", ">"])
@pytest.mark.parametrize("flip", [1, -1])
def test_ply_polygons_of_mixed_sizes(tmp_path, order, flip):
    points = [(0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 1, 0), (2, 0, 0)]
    polygons = ([(0, 1, 2, 3)] + [(1, 4, 2)] * 1500)[::flip]
    if order:
        body = struct.pack(f"{order}15f", *np.ravel(points))
        body += b"".join(struct.pack(f"{order}B{len(p)}i", len(p), *p) for p in polygons)
    else:
        rows = [*points, *((len(p), *p) for p in polygons)]
        body = "".join(" ".join(map(str, row)) + "\n" for row in rows)
    encoding = {"": "ascii", "<": "binary_little_endian", ">": "binary_big_endian"}[order]
    data = ply(5, len(polygons), body, encoding, comment="comment relevé")
    assert area(read_scan(write(tmp_path, "a.ply", data))) == 751


@pytest.mark.parametrize("seed", range(4))
def test_obj_numbers_are_read_as_python_reads_them_across_blocks(tmp_path, monkeypatch, seed):
    monkeypatch.setattr("skachene.io.scan.obj_lines._BLOCK", 200)
    rng = np.random.default_rng(seed)
    values = rng.normal(size=(60, 3)) * 10.0 ** rng.integers(-9, 9, (60, 1))
    words = [[format(x, rng.choice(["", "+.6f", ".3E", ".0f", ".25f"])) for x in v] for v in values]
    faces = rng.integers(60, size=(50, 3))
    lines = [" v\t" + rng.choice([" ", " \\\n"]).join(v) + " # 1 2 3" for v in words]
    lines += ["f " + " ".join(f"{rng.choice([i + 1, i - 60])}//1" for i in f) for f in faces]
    scan = read_scan(write(tmp_path, "a.obj", rng.choice(["\n", "\r\n"]).join(lines)))
    np.testing.assert_allclose(scan.vertices, np.array(words, float), rtol=1e-15)
    np.testing.assert_array_equal(scan.faces, faces)


def test_obj_as_other_programs_write_it(tmp_path):
    second = "\tv\t0 0 1\n v 2 0 1\n v 0 2 1\n"
    text = f"\ufeff{TRIANGLE}f -3 -2 -1\n{second}f -3 -2 -1\n".replace("\n", "\r\n")
    assert area(read_scan(write(tmp_path, "a.obj", text.encode() + b"# caf\xe9"))) == 2.5


def test_binary_stl_may_start_with_solid(tmp_path):
    mesh = trimesh.creation.icosphere(5)  # More than one block of faces.
    data = b"solid".ljust(80) + mesh.export(file_type="stl")[80:] + b"\n"
    scan = read_scan(write(tmp_path, "a.stl", data))
    np.testing.assert_allclose(scan.vertices[scan.faces], mesh.triangles, atol=1e-6)


@pytest.mark.parametrize(
    ("text", "colored"),
    [
        ("1.5 2 3\n4 5 6.5\n", False),
        ("2\n1.5\t2\t3\n\n4\t5\t6.5\n", False),
        ("1,5;2;3\r\n4;5;6,5\r\n", False),
        ("# a scan\n  1.5  2  3  0 0.6 -0.8\n  4  5  6.5  1 0 0\n", False),
        ("1.5, 2, 3, 200, 0, 0\n4, 5, 6.5, 10, 20, 30\n", True),
        ("1.5 2 3 0 0.6 -0.8 200 0 0\n4 5 6.5 1 0 0 10 20 30\n", True),
        ("1.5 2 3 200 0 0 255\n4 5 6.5 10 20 30 255\n", True),
        ("//X Y Z Intensity R G B\n2\n1.5 2 3 7 200 0 0\n4 5 6.5 9 10 20 30\n", True),
        ("x,y,z,note\n1.5,2,3,seen\n4,5,6.5,\n", False),
        ("z,y,x\n3,2,1.5\n6.5,5,4\n", False),
    ],
)
def test_xyz_layouts(tmp_path, text, colored):
    scan = read_scan(write(tmp_path, "a.xyz", text))
    assert scan.vertices.tolist() == [[1.5, 2, 3], [4, 5, 6.5]]
    assert scan.colors.tolist() == [[200, 0, 0], [10, 20, 30]] if colored else scan.colors is None


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252"])
def test_xyz_in_a_spreadsheets_encoding(tmp_path, encoding):
    text = "Relevé\r\nx\ty\tz\r\n0\t0\t0\r\n1\t0\t0\r\n0\t1\t0\r\n"
    scan = read_scan(write(tmp_path, "a.xyz", text.encode(encoding)))
    assert scan.vertices.tolist() == [[0, 0, 0], [1, 0, 0], [0, 1, 0]]


def test_ply_rows_may_end_with_undeclared_values_and_hold_lists_of_any_length(tmp_path):
    body = "0 0 0 9\n1 0 0 9\n\n0 1 0 9\n3 0 1 2 0 7\n3 2 1 0 2 0.5 0.5 7\n"
    data = ply(3, 2, body, face_properties="property list uint8 float32 texcoord\n")
    assert read_scan(write(tmp_path, "a.ply", data)).faces.tolist() == [[0, 1, 2], [2, 1, 0]]


@pytest.mark.parametrize("kind", ["pcd", "xyz", "ply", "obj"])
@pytest.mark.parametrize("missing", ["nan nan nan", "1 inf 0", "-inf NaN 2"])
def test_a_clouds_missing_returns_are_left_out_with_their_colours(tmp_path, kind, missing):
    rows = ["0 0 1 200 5 6", f"{missing} 1 2 3", "1 0 1 7 100 9", f"{missing} 1 2 3"]
    fields = "".join(f"property float {name}\n" for name in ["x", "y", "z", "red", "green", "blue"])
    header = {
        "pcd": f"FIELDS x y z r g b\nSIZE{' 4' * 6}\nTYPE{' F' * 6}\n"
        "WIDTH 4\nPOINTS 4\nDATA ascii\n",
        "ply": f"ply\nformat ascii 1.0\nelement vertex 4\n{fields}end_header\n",
    }
    text = header.get(kind, "") + "".join(f"{'v ' * (kind == 'obj')}{row}\n" for row in rows)
    scan = read_scan(write(tmp_path, f"a.{kind}", text))
    assert scan.vertices.tolist() == [[0, 0, 1], [1, 0, 1]]
    assert scan.colors.tolist() == [[200, 5, 6], [7, 100, 9]]


@pytest.mark.parametrize("space", [" ", "\t", "  \t "])
@pytest.mark.parametrize("form", ["integer", "with alpha", "float"])
def test_text_pcd_in_any_white_space_and_spelling_of_colour(tmp_path, space, form):
    packed = np.uint32([0xC81E28, 0x0A14FF]) | np.uint32(0xFF000000 * (form == "with alpha"))
    values = [f"{v:.9e}" for v in packed.view(np.float32)] if form == "float" else packed
    lines = [
        "FIELDS x y z rgb",
        "SIZE 4 4 4 4",
        "TYPE F F F F",
        "WIDTH 2",
        "POINTS 2",
        "DATA ascii",
    ]
    lines += [f"0 0 1 {values[0]}", "", f"1 0 1 {values[1]}"]
    text = "".join(f" {line} \r\n".replace(" ", space) for line in lines)
    assert read_scan(write(tmp_path, "a.pcd", text)).colors.tolist() == [
        [200, 30, 40],
        [10, 20, 255],
    ]


@pytest.mark.parametrize("white", [1, 255, 1023, 4095, 65535])
@pytest.mark.parametrize("layout", ["rgb", "irgb", "rgbi", "nrgb", "irgbn"])
def test_xyz_colours_of_any_depth_beside_an_intensity(tmp_path, white, layout):
    rgb = COLORS / 255 if white == 1 else np.round(COLORS / 255 * white)
    intensity = np.round(rgb @ [0.3, 0.6, 0.1], 3 * (white == 1))
    columns = {"r": rgb, "i": intensity, "n": BALL.vertices}
    np.savetxt(
        tmp_path / "a.xyz",
        np.column_stack([BALL.vertices, *(columns[c] for c in layout if c in columns)]),
    )
    np.testing.assert_array_equal(read_scan(tmp_path / "a.xyz").colors, COLORS)


def test_no_colour_and_one_colour_are_none():
    mesh = BALL.copy()
    assert mesh.visual.vertex_colors is not None and read_scan(mesh).colors is None
    mesh.visual.vertex_colors = [192, 192, 192]
    assert read_scan(mesh).colors is None
    mesh.visual = trimesh.visual.TextureVisuals(uv=BALL.vertices[:, :2])
    assert read_scan(mesh).colors is None and read_scan(mesh).textures == ()
    assert read_scan(trimesh.PointCloud(BALL.vertices)).colors is None


def test_face_colours_are_kept(tmp_path):
    colors = np.random.default_rng(1).integers(0, 256, (len(BALL.faces), 3), dtype=np.uint8)
    mesh = trimesh.Trimesh(BALL.vertices, BALL.faces, face_colors=colors, process=False)
    mesh.export(tmp_path / "a.ply")
    for scan in (read_scan(mesh), read_scan(tmp_path / "a.ply")):
        np.testing.assert_array_equal(scan.colors[scan.faces[:, 2]], colors)
        np.testing.assert_allclose(scan.vertices[scan.faces], BALL.triangles, atol=1e-6)


def test_off_may_have_comments_polygons_and_face_colours(tmp_path):
    text = (
        "# A\nOFF\n\n5 3 0 # B\n0 0 0\n\n1 0 0 # C\n1 1 0\n # D\n0 1 0\n0 0 1\n"
        "4 0 1 2 3 0.5 0.5 0.5\n\n 3\t0 1 4# E\n2 0 1\n"
    )
    scan = read_scan(write(tmp_path, "a.off", text))
    assert scan.faces.tolist() == [[0, 1, 2], [0, 2, 3], [0, 1, 4]]
    assert scan.vertices.tolist() == [[0, 0, 0], [1, 0, 0], [1, 1, 0], [0, 1, 0], [0, 0, 1]]
    for end in range(text.index("0 0 0"), len(text) - 1):
        with pytest.raises(InputError, match="truncated"):
            read_scan(write(tmp_path, "a.off", text[:end]))


def test_coff_has_vertex_colours(tmp_path):
    text = "COFF\n3 1 0\n0 0 0 255 0 0 255\n1 0 0 0 255 0 255\n0 1 0 0 0 255 255\n3 0 1 2\n"
    np.testing.assert_array_equal(read_scan(write(tmp_path, "a.off", text)).colors, 255 * np.eye(3))


@pytest.mark.parametrize("kind", ["glb", "obj", "ply"])
def test_textures_are_kept(tmp_path, kind):
    pixels = COLORS[:16].reshape(4, 4, 3)
    uv = np.array([[0, 0], [1, 0], [0, 0.25]])
    if kind == "ply":
        Image.fromarray(pixels).save(tmp_path / "the skin.png")
        body = "0 0 0\n1 0 0\n0 1 0\n3 0 1 2 6 0 0 1 0 0 0.25\n"
        lists, comment = "property list uchar float texcoord\n", "comment TextureFile the skin.png"
        write(tmp_path, "a.ply", ply(3, 1, body, "ascii", lists, comment))
    else:
        visual = trimesh.visual.TextureVisuals(uv=uv, image=Image.fromarray(pixels))
        visual.material.diffuse = np.full(4, 255, np.uint8)
        trimesh.Trimesh(np.eye(3), [[0, 1, 2]], visual=visual).export(tmp_path / f"a.{kind}")
    scan = read_scan(tmp_path / f"a.{kind}")
    (texture,) = scan.textures
    assert (texture.start, texture.stop) == (0, 1)
    np.testing.assert_array_equal(texture.image, pixels)
    np.testing.assert_allclose(scan.uv[scan.faces[0]], uv)


def test_a_scene_keeps_every_part_where_its_nodes_put_it(tmp_path):
    seed, scene = trimesh.creation.box(), trimesh.Scene()
    red = trimesh.visual.material.PBRMaterial(baseColorFactor=[255, 0, 0, 255])
    seed.visual = trimesh.visual.TextureVisuals(material=red)
    scene.add_geometry(BALL, node_name="body", transform=np.diag([2.0, 2, 2, 1]))
    shift = trimesh.transformations.translation_matrix
    scene.add_geometry(seed, "one", "seed", parent_node_name="body", transform=shift([5, 0, 0]))
    scene.graph.update("two", "body", matrix=shift([0, 5, 0]), geometry="seed")
    scene.export(tmp_path / "a.glb")
    for scan in (read_scan(scene), read_scan(tmp_path / "a.glb")):
        assert area(scan) == pytest.approx(4 * (BALL.area + 12))
        is_red = (scan.colors == (255, 0, 0)).all(axis=1)
        np.testing.assert_allclose(scan.vertices[is_red].mean(axis=0), [5, 5, 0], atol=1e-6)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda h: h.update(extensionsRequired=["EXT_meshopt_compression"]), "EXT_meshopt"),
        (lambda h: h["accessors"][0].update(count=4_000_000_000), "limit"),
    ],
)
def test_glb_that_cannot_be_decoded(tmp_path, change, cause):
    assert_refused(write(tmp_path, "a.glb", edit_glb(BALL.export(file_type="glb"), change)), cause)


def test_draco_is_decoded_or_refused_by_name(tmp_path, monkeypatch):
    draco = pytest.importorskip("DracoPy")
    data = trimesh.exchange.gltf.export_glb(BALL.scene(), extension_draco=True)
    path = write(tmp_path, "a.glb", data)
    assert area(read_scan(path)) == pytest.approx(BALL.area, rel=1e-3)
    assert_refused(write(tmp_path, "b.glb", data.replace(b"DRACO", b"DRACU")), "Draco")
    monkeypatch.setitem(sys.modules, draco.__name__, None)
    assert_refused(path, r"skachene\[draco\]")


def test_third_party_files_match_trimesh(shared_data):
    files = sorted((shared_data / "formats").glob("*/*"))
    assert files
    for path in files:
        # trimesh cannot read the binary copies of this one.
        twin = path.with_name("platonic_shelf_ascii.ply") if "platonic" in path.name else path
        expected = trimesh.load_scene(twin, process=False, skip_materials=True).dump()
        scan = read_scan(path)
        points = np.concatenate([part.vertices for part in expected])
        for extreme in (np.min, np.max):
            np.testing.assert_allclose(extreme(scan.vertices, 0), extreme(points, 0), atol=1e-4)
        if len(scan.faces):
            assert area(scan) == pytest.approx(sum(part.area for part in expected), rel=1e-3), path
