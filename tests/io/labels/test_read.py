import json

import numpy as np
import pytest
import trimesh

from skachene import InputError
from skachene.io import read_labels, read_points, write_points

POINTS = [[1.5, -2.25, 3.0], [40.0, 5.125, 6.5]]
PIXELS = [[20.0, 10.0], [40.5, 30.5]]
VIA_HEADER = "filename,file_size,file_attributes,region_count,region_id,region_shape_attributes\n"
FCSV = "# Markups fiducial file version = {}\n# CoordinateSystem = {}\n# columns = id,x,y,z\n"
AS_IS = "a,1.5,-2.25,3,0,0,0,1\nb,40,5.125,6.5,0,0,0,1\n"
TURNED = "a,-1.5,2.25,3,0,0,0,1,,\r,2,0\nb,-40,-5.125,6.5,0,0,0,1\nc,,,,0,0,0,1\n"


def read(folder, name, text):
    (folder / name).write_bytes(text.encode() if isinstance(text, str) else text)
    return read_points(folder / name)


def markups(system, points):
    placed = [{"position": point} for point in np.array(points).tolist()]
    unplaced = {"position": [0, 0, 0], "positionStatus": "undefined"}
    markup = {"type": "Fiducial", "coordinateSystem": system, "controlPoints": [*placed, unplaced]}
    return json.dumps({"markups": [markup]})


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", "x,y,z\n1.5,-2.25,3\n40,5.125,6.5\n"),
        ("a.CSV", "\ufeffX;Y;Z\r\n1,5;-2,25;3\r\n;;\r\n\r\n40;5,125;6,5;\r\n"),
        ("a.csv", 'x,y,z\r"1,5","-2,25",3\r40,"5,125","6,5"'),
        ("a.csv", "x y z of fruit 3\n\nZ (mm), Y (mm), X (mm), note\n3,−2.25,1.5,a\n6.5,5.125,4e1"),
        ("a.csv", b"Relev\xe9\nx\ty\tz\n1.5\t-2.25\t3\n  \n40\t5.125\t6.5\n"),
        ("a.txt", "# x y z\n1.5  -2.25 3\n40 5.125 6.5\n"),
        ("cloudcompare.txt", "1.5,-2.25,3\n40,5.125,6.5\n"),
        ("cloudcompare.txt", "0,1.5,-2.25,3\n1,40,5.125,6.5\n"),
        ("cloudcompare.txt", "Point #0,1.5,-2.25,3\nPoint #1,40,5.125,6.5\n"),
        ("napari.csv", "index,axis-0,axis-1,axis-2\n0,3,-2.25,1.5\n1,6.5,5.125,40\n"),
        ("a.fcsv", FCSV.format("5.6", "LPS") + AS_IS),
        ("a.fcsv", FCSV.format("5.6", "RAS") + TURNED),
        ("a.fcsv", FCSV.format("4.10", "0") + AS_IS),
        ("a.mrk.json", markups("LPS", POINTS)),
        ("a.mrk.json", markups("RAS", np.multiply(POINTS, [-1, -1, 1]))),
        (
            "meshlab.pp",
            '<!DOCTYPE PickedPoints><PickedPoints><point y="-2.25" x="1.5" z="3" active="1"/>'
            '<point x="0" y="0" z="0" active="0"/><point x="40" y="5.125" z="6.5"/></PickedPoints>',
        ),
    ],
)
def test_points_in_space(tmp_path, name, text):
    assert read(tmp_path, name, text).tolist() == POINTS


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16"])
@pytest.mark.parametrize("name", ["é", "Größe 5°", "fraise à côté", "ÅÄÖ", "Señga – “1”"])
@pytest.mark.parametrize("rows", [1, 300])
def test_names_read_alike_in_a_spreadsheets_encodings(tmp_path, encoding, name, rows):
    text = "file\tx\ty\tz\r\n" + f"{name}\t1\t2\t3\r\n" * rows
    (tmp_path / "a.txt").write_bytes(text.encode(encoding))
    assert read_labels(tmp_path / "a.txt")[name].tolist() == [[1, 2, 3]] * rows


def via(regions):
    return {"a.png7": {"filename": "a.png", "regions": regions}}


DOT = {"shape_attributes": {"name": "point", "cx": 10.5, "cy": 20.5}}
BOX = {"shape_attributes": {"name": "rect", "x": 30, "y": 40, "width": 2, "height": 2}}
LABELME = [
    {"shape_type": "point", "points": [[10.5, 20.5]]},
    {"shape_type": "circle", "points": [[31, 41], [35, 41]]},
]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("plain.csv", "row,col\n20,10\n40.5,30.5\n"),
        ("napari.csv", "index,axis-0,axis-1\n0,20,10\n1,40.5,30.5\n"),
        ("imagej.csv", " ,Label,Area,X,Y\n1,a.png,0,10,20\n2,a.png:0001,0,30.5,40.5\n"),
        ("labelme.json", json.dumps({"shapes": LABELME})),
        ("via1.json", json.dumps(via({"0": DOT, "1": BOX}))),
        ("via2.json", json.dumps({"_via_settings": {}, "_via_img_metadata": via([DOT, BOX])})),
        (
            "via.csv",
            VIA_HEADER + 'a.png,7,{},2,0,"{""name"":""point"",""cx"":10.5,""cy"":20.5}"\n'
            'a.png,7,{},2,1,"{""all_points_x"":[30,32,31],""all_points_y"":[40,40,42]}"\n'
            "never_labelled.png,7,{},0,0,{}\n",
        ),
    ],
)
def test_points_on_images_are_rows_and_columns(tmp_path, name, text):
    assert read(tmp_path, name, text).tolist() == PIXELS


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.csv", "", "empty"),
        ("a.csv", b"PK\x03\x04\x14\x00\x06\x00", "workbook"),
        ("a.csv", "x,y,z\n1,2,3\n\n4,n/a,6\n", "line 4: 'n/a' is not a finite number"),
        ("a.csv", "x,y,z\n1,2,inf\n", "line 2: 'inf'"),
        ("a.csv", "x,y,z\n1,2,3\n4,5\n", "line 3: a number is missing"),
        ("a.csv", "x,y,z\n1,5,2,5,3,5\n", "line 2 has 6 values for 3 columns"),
        ("a.csv", 'x,y,z\n"1,234",2,3\n', "thousands"),
        ("a.csv", "x;y;z\n1.234;2,5;3\n", "thousands"),
        ("a.csv", "x,y,z,X\n1,2,3,4\n", "two columns"),
        ("a.csv", "depth,down,across\n1,2,3\n", "no header row"),
        ("a.txt", "#DIV/0!,2,3\n4,5,6\n", "line 1: '#DIV/0!'"),
        ("a.csv", "1,2\n3,4\n", "no header row"),
        ("a.csv", "1.5,2.5,3.5,0.9\n", "4 columns"),
        ("a.csv", "index,shape-type,axis-0,axis-1\n0,path,1,2\n", "Points layer"),
        ("a.csv", "file,x,y,z\na,1,2,3\nb,1,2,3\n", "2 samples"),
        ("a.json", '{"shapes": [', "cannot be read"),
        ("a.json", "[1, 2]", "not JSON from"),
        ("a.json", markups("LPS", [[1, 2, np.nan]]), "non-finite"),
        ("a.fcsv", AS_IS, "RAS or LPS"),
        ("a.pp", "<PickedPoints><point x='1'/></PickedPoints>", "'y' is missing"),
    ],
)
def test_doubtful_files_are_refused_with_their_cause(tmp_path, name, text, cause):
    with pytest.raises(InputError, match=f"{name}: .*{cause}"):
        read(tmp_path, name, text)


@pytest.mark.parametrize("suffix", [".csv", ".ply"])
@pytest.mark.parametrize("n", [0, 1, 50])
def test_written_points_come_back_exactly(tmp_path, suffix, n):
    rng = np.random.default_rng(n)
    points = 1e6 + rng.normal(size=(n, 3))
    write_points(tmp_path / f"a{suffix}", points, rng.random(n))
    np.testing.assert_array_equal(read_points(tmp_path / f"a{suffix}"), points, strict=True)


def test_another_library_opens_our_ply(tmp_path):
    write_points(tmp_path / "a.ply", POINTS, [0.5, 1])
    assert trimesh.load(tmp_path / "a.ply").vertices.tolist() == POINTS


@pytest.mark.parametrize(
    ("name", "count", "first"),
    [
        ("cells3d_annotations.csv", 15, [113.13, 156.39, 31]),
        ("cloudcompare_picking_list.txt", 9, [432652.01, 182577.84, 34.11]),
        ("imagej_Rat-Kidney_HE.csv", 71, [309, 63]),
        ("labelme_primitives.json", 8, [84.5, 81.5]),
        ("slicer_4074_S_lm1.fcsv", 55, [-10.23, -3.72, 6.70]),
        ("slicer_Gorilla_template_LM1.json", 41, [-111.99, -312.76, -148.08]),
        ("via1_unit_test.csv", 12, [189.5, 251.5]),
        ("via1_unit_test.json", 12, [189.5, 251.5]),
        ("via2_circle_export.csv", 1, [305.5, 272.5]),
    ],
)
def test_files_that_the_tools_wrote(shared_data, name, count, first):
    points = np.concatenate(list(read_labels(shared_data / "keypoints" / name).values()))
    assert len(points) == count
    np.testing.assert_allclose(points[0], first, rtol=0, atol=0.01)


def test_the_last_column_may_have_no_name(tmp_path):
    (tmp_path / "a.csv").write_text("Y,X,Area, \n10,20,0,1\n")
    assert read_points(tmp_path / "a.csv").tolist() == [[10, 20]]
