import re
from dataclasses import replace

import numpy as np
import pytest

from armlet import Demo, InputError, Scene, SceneObject, read_demo, write_demo

CLEAN = """time,object,kind,color,size,x,y,z,opening
0.000,b1,block,red,0.040,0.4503,-0.0998,0.0204,
0.000,hand,hand,,,0.3991,0.0012,0.2987,0.080
0.050,b1,block,red,0.040,0.4498,-0.1001,0.0199,
0.050,box,bin,blue,0.180,0.5500,0.2000,0.0000,
"""
HEADER, *ROWS = CLEAN.splitlines()


def read(tmp_path, text):
    path = tmp_path / "d.csv"
    path.write_bytes(text.encode())
    return read_demo(path)


def each_line(change):
    return "\n".join(change(line.split(",")) for line in CLEAN.splitlines())


def in_millimetres(header):
    rows = [row.split(",") for row in ROWS]
    rows = [[*r[:4], *(v and f"{float(v) * 1000:.1f}" for v in r[4:])] for r in rows]
    return "\n".join([header, *map(",".join, rows)])


def assert_clean(demo):
    block, box = demo.tracks
    assert (block.name, block.kind, block.color, block.size) == ("b1", "block", "red", 0.04)
    assert (box.name, box.kind, box.color, box.size) == ("box", "bin", "blue", 0.18)
    assert block.times.tolist() == [0.0, 0.05]
    np.testing.assert_allclose(
        block.positions, [[0.4503, -0.0998, 0.0204], [0.4498, -0.1001, 0.0199]]
    )
    np.testing.assert_allclose(demo.hand.openings, [0.08])


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", ", "),
        CLEAN.replace("-", "\u2212"),
        CLEAN.replace(HEADER, HEADER.upper().replace("COLOR", "Colour")),
        CLEAN.replace("0.050,b1,block,red", "0.050,B1,Block,RED"),
        CLEAN.replace("0.050,b1,block,red,0.040", "0.050,b1,,,"),
        CLEAN.replace(",\n", "\n"),
        CLEAN + "0.100,b1,block,red,0.040,,,,\n",
        "Tracker export, take 3\n\n" + CLEAN.replace("\n0.050", "\n\n,,,,,,,,\n0.050"),
        "# armlet demo, version 1\n" + CLEAN,
        "\n".join([HEADER, *reversed(ROWS)]),
        each_line(lambda cells: ",".join(reversed(cells))),
        each_line(lambda cells: ",".join(f'"{cell}"' for cell in [*cells, "note"])),
        in_millimetres("time (s),object,kind,color,size_mm,x [mm],y [mm],z [mm],opening (mm)"),
        in_millimetres(f"{HEADER}\ns,-,-,-,mm,mm,mm,mm,mm"),
    ],
    ids=range(18),
)
def test_a_demo_as_people_save_it(tmp_path, text):
    assert_clean(read(tmp_path, text))


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("", ": the file is empty"),
        (HEADER, ": there are no rows"),
        ("\n".join(ROWS), ": no header found"),
        (CLEAN.replace("color", "colr"), ":1: the column 'color' is missing; is 'colr' meant"),
        (CLEAN.replace("0.4498", "NaN"), ":4: column x: 'NaN' is not a finite number"),
        (CLEAN.replace("0.4498", ""), ":4: column x: the cell is empty"),
        (in_millimetres(HEADER), ":5: column size: 180 is too large; lengths are in metres"),
        (CLEAN.replace("0.050", "50"), ":2: column time: frames are 50 apart"),
        (CLEAN.replace("box,bin", "box,bowl"), ":5: column kind: unknown kind 'bowl'"),
        (
            CLEAN.replace("0.050,b1,block,red", "0.050,b1,block,blue"),
            ":4: column color: 'blue' here",
        ),
        (CLEAN.replace(",blue,", ",,"), ":5: column color: it is empty in every row of box"),
        (
            CLEAN + "0.050,b1,block,red,0.040,0.6,0.2,0.02,",
            ":6: column object: b1 is in two places",
        ),
        (CLEAN + "0.100,b1,block,re", ":6: this row has 4 cells"),
        ("# armlet demo, version 2\n" + CLEAN, ":1: this armlet reads version 1"),
    ],
    ids=range(14),
)
def test_a_bad_demo_is_refused_with_the_place_and_the_cause(tmp_path, text, said):
    with pytest.raises(InputError, match=re.escape(f"d.csv{said}")):
        read(tmp_path, text)


WIDE = """time,b1_x,b1_y,b1_z,box_x,box_y,box_z,hand_x,hand_y,hand_z,opening
0.000,0.4503,-0.0998,0.0204,,,,0.3991,0.0012,0.2987,0.080
0.050,0.4498,-0.1001,0.0199,0.55,0.2,0.0,NaN,NaN,NaN,
"""
NAMES_ONLY = each_line(lambda cells: ",".join(cells[:2] + cells[5:]))
BLOCK = SceneObject("b1", "block", "red", 0.04, (0.4, 0.0, 0.02))
SCENE = Scene((BLOCK, SceneObject("Box", "bin", "blue", 0.18, (0.5, 0.3, 0.0))), source="s.toml")


@pytest.mark.parametrize(
    "text",
    [
        NAMES_ONLY,
        WIDE,
        WIDE.replace("_", "."),
        WIDE.replace("_", "_pos_").replace("opening", "hand_opening"),
        WIDE.replace(",", ";").replace(".", ","),
    ],
    ids=range(5),
)
def test_a_scene_gives_what_the_tracker_does_not(tmp_path, text):
    (tmp_path / "d.csv").write_text(text)
    assert_clean(read_demo(tmp_path / "d.csv", SCENE))


def test_a_wide_file_may_describe_its_objects(tmp_path):
    header, *rows = WIDE.splitlines()
    header += ",b1_kind,b1_color,b1_size,box_kind,box_colour,box_size_mm,b1_vel_x,b1_vel_y"
    rows = [f"{row},block,red,0.04,bin,blue,180,9,9" for row in rows]
    assert_clean(read(tmp_path, "\n".join([header, *rows])))


@pytest.mark.parametrize(
    ("text", "scene", "said"),
    [
        (WIDE, None, "the column 'b1_kind' is missing, for b1; fill it in, or give a scene"),
        (NAMES_ONLY.replace("box", "boxx"), SCENE, "s.toml has no object of that name; did you"),
        (WIDE.replace("box_z", "height"), SCENE, ":1: the column 'box_z' is missing"),
        (WIDE.replace("0.4498", "far"), SCENE, ":3: column b1_x: 'far' is not a finite number"),
        (WIDE.replace("0.4498", "449.8"), SCENE, ":3: column b1_x: 449.8 is far off the table"),
    ],
    ids=range(5),
)
def test_what_is_missing_is_named(tmp_path, text, scene, said):
    (tmp_path / "d.csv").write_text(text)
    with pytest.raises(InputError, match=re.escape(said)):
        read_demo(tmp_path / "d.csv", scene)


def test_bins_that_were_not_tracked_stand_where_the_scene_says(tmp_path):
    (tmp_path / "d.csv").write_text("\n".join(NAMES_ONLY.splitlines()[:-1]))
    assert read_demo(tmp_path / "d.csv", SCENE).tracks[1].positions.tolist() == [[0.5, 0.3, 0.0]]


def test_shapes_masses_and_tags_survive_a_file(tmp_path):
    can = replace(BLOCK, name="can", mass=0.3, tags=("-hot", "full")).sized(
        (0.03, 0.06), "cylinder"
    )
    things = [replace(BLOCK, yaw=0.5).sized((0.06, 0.03, 0.02)), can]
    points = [[thing.position for thing in things]]
    write_demo(Demo.from_frames(things, [0.0], points), tmp_path / "d.csv")
    assert [track.at(BLOCK.position) for track in read_demo(tmp_path / "d.csv").tracks] == things


def test_a_written_demo_reads_back_the_same(tmp_path):
    write_demo(read(tmp_path, CLEAN), tmp_path / "again.csv")
    assert_clean(read_demo(tmp_path / "again.csv"))


@pytest.mark.parametrize("name", ["=1+1", "'quoted", "hand", "a,b"])
def test_any_name_survives_and_stays_text_in_a_spreadsheet(tmp_path, name):
    demo = read(tmp_path, CLEAN)
    write_demo(replace(demo, tracks=(replace(demo.tracks[0], name=name),)), tmp_path / "out.csv")
    assert ",=" not in (tmp_path / "out.csv").read_text()
    again = read_demo(tmp_path / "out.csv")
    assert [track.name for track in again.tracks] == [name]
    assert again.hand is not None
