import numpy as np
import pytest

from armlet import InputError, Scene, SceneObject, parse_program, read_scene, run_scene, write_scene
from armlet.envs.tabletop.scene import Arm
from armlet.envs.tabletop.world import World

BLOCK = SceneObject("a", "block", "red", 0.04, (0.5, 0.0, 0.02))
PICK = parse_program('pick("a")\n')


def test_an_arm_is_written_and_read_back(tmp_path):
    arm = Arm(offset=(0.01, 0.0, -0.02), turn=0.1, sag=0.01, opening=0.005, gain=0.8, delay=2)
    write_scene(Scene((BLOCK,), arm=arm), tmp_path / "changed.toml")
    write_scene(Scene((BLOCK,)), tmp_path / "plain.toml")
    assert read_scene(tmp_path / "changed.toml").arm == arm
    assert "arm" not in (tmp_path / "plain.toml").read_text()


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("[arm]\nofset = [0, 0, 0]", "arm: unknown key 'ofset'; did you mean 'offset'"),
        ("[arm]\noffset = 0.01", r"arm.offset: expected \[x, y, z\]"),
        ("[arm]\noffset = [20, 0, 0]", "arm.offset: input should be less than or equal to 0.1"),
        ("[arm]\ndelay = 0.05", "arm.delay: input should be a valid integer"),
        ("[arm]\ngain = nan", "arm.gain"),
        ("arm = 'left'", r"arm: expected a table such as \[arm\]"),
    ],
)
def test_a_wrong_arm_table_is_explained(tmp_path, table, message):
    write_scene(Scene((BLOCK,)), path := tmp_path / "scene.toml")
    path.write_text(path.read_text().replace("[objects", f"{table}\n[objects"))
    with pytest.raises(InputError, match=message):
        read_scene(path)


def test_gain_scales_a_move_and_delay_holds_it_back():
    world = World([Scene((BLOCK,), arm=arm) for arm in (Arm(), Arm(gain=0.5), Arm(delay=1))])
    start = world.now.hand[:, 0].copy()
    world.step([[0.02, 0, 0, 0, 0.08]] * 3)
    plain, weak, late = world.now.hand[:, 0] - start
    assert (weak, late) == pytest.approx((plain / 2, 0), abs=2e-4) and plain > 0.005
    world.step([[0, 0, 0, 0, 0.08]] * 3)
    assert world.now.hand[2, 0] - start[2] == pytest.approx(plain, abs=2e-4)


def test_a_late_arm_is_restored_with_the_actions_that_it_has_yet_to_make():
    world = World([Scene((BLOCK,), arm=Arm(delay=2))])
    actions = np.random.default_rng(0).uniform(0, 0.03, (6, 1, 5))
    world.step(actions[0])
    state, hands = world.save(0), []
    for _ in range(2):
        world.restore(0, state)
        for action in actions[1:]:
            world.step(action)
        hands.append(world.now.hand.tobytes())
    assert hands[0] == hands[1]


@pytest.mark.parametrize(
    ("arm", "reported"),
    [
        (Arm(offset=(0.03, -0.03, 0.0)), (0.53, -0.03, 0.02, 0.04)),
        (Arm(turn=0.1), (0.4975, 0.05, 0.02, 0.04)),
        (Arm(sag=0.04), (0.5, 0.0, 0.06, 0.04)),
        (Arm(opening=0.035), (0.5, 0.0, 0.02, 0.075)),
    ],
)
def test_a_misreading_arm_fools_the_learned_skill_and_not_the_reference(arm, reported):
    scene = Scene((BLOCK,), arm=arm)
    assert run_scene(PICK, scene).failure.module == "pick"
    run = run_scene(PICK, scene, use={"skills": "scripted", "transitions": "scripted"})
    hand, block = run.frames().hand, run.frames().positions[:, 0]
    assert run.status == "done"
    assert hand[np.argmax(block[:, 2] > 0.021) - 1] == pytest.approx(reported, abs=0.003)
