"""What can be done with a Life pattern besides stepping it once."""

import json

import pytest
from harness import EXAMPLES, answer_of, output_of
from life_files import cells_of
from PIL import Image, ImageSequence

GUN = EXAMPLES / "gun.rle"
SOUP = ["--random", "5", "--rule", "B3/S23:T300,200"]


@pytest.fixture
def glider(tmp_path):
    (tmp_path / "glider.cells").write_text(".O\n..O\nOOO\n")
    return tmp_path / "glider.cells"


def rle_of(daemon, *arguments):
    return output_of(daemon.quern("life", "step", *arguments, "-o", "-"))


def dots_of(image, view):
    """The corner of the cells of each dot that is not background."""
    zoom, side = view["zoom"], 2 ** view["scale"]
    left, top = int(view["area"]["left"]), int(view["area"]["top"])
    assert image.size == tuple(
        int(view["area"][edge]) // side * zoom for edge in ("width", "height")
    )
    pixels = image.convert("RGB").load()
    return {
        (left + x * side, top + y * side)
        for x in range(image.width // zoom)
        for y in range(image.height // zoom)
        if max(pixels[x * zoom, y * zoom]) > 100
    }


def test_a_kept_board_is_stepped_again_and_seen_through_windows(daemon, device):
    kept = daemon.json("--device", device, "life", "step", *SOUP, "-n", 20, "--keep")[
        "board_handle"
    ]
    whole = cells_of(rle_of(daemon, *SOUP, "-n", 50))
    assert cells_of(rle_of(daemon, "--board", kept, "-n", 30)) == whole
    part = rle_of(
        daemon, "--device", device, "--board", kept, "-n", 30, "--window", "-170,-5,99,40"
    )
    assert cells_of(part).keys() == {(x, y) for x, y in whole if x < -71 and -5 <= y < 35}


def test_a_window_far_along_a_stream_of_gliders(daemon):
    window = ["--window", "15*2^70,15*2^70-50,150,250"]
    response = daemon.json("life", "step", GUN, "-n", "30*2^80", *window)
    assert response["engine"] == "LIFE_ENGINE_HASHLIFE"
    assert 95 <= int(response["window_population"]) <= 105
    assert len(cells_of(rle_of(daemon, GUN, "-n", "30*2^80", *window))) == int(
        response["window_population"]
    )


def test_period_and_velocity(daemon, glider):
    step = ["life", "step", glider, "-n", "2^100", "--max-period"]
    assert daemon.json(*step, 4)["cycle"] == {"period": "4", "dx": "1", "dy": "1"}
    assert "cycle" not in daemon.json(*step, 3)
    assert "4, moving by (1, 1): c/4 diagonal" in output_of(daemon.quern(*step, 4))


@pytest.mark.sanitize
@pytest.mark.parametrize("start", [SOUP, [GUN]], ids=["soup", "gun"])
def test_a_stream_has_the_samples_of_a_call(daemon, device, start):
    arguments = [*start, "-n", 203, "--every", 8]
    lines = output_of(daemon.quern("--json", "--device", device, "life", "watch", *arguments))
    samples = daemon.json("life", "step", *arguments)["samples"]
    assert list(map(json.loads, lines.splitlines())) == samples
    assert [int(sample["generation"]) for sample in samples] == [*range(0, 203, 8), 203]
    assert samples[5]["population"] == daemon.json("life", "step", *start, "-n", 40)["population"]


def test_a_stream_of_frames(daemon, tmp_path):
    output_of(daemon.quern("life", "watch", GUN, "-n", 60, "--every", 30, "-o", tmp_path / "a.rle"))
    for generation in (0, 30, 60):
        assert (tmp_path / f"a-{generation}.rle").read_text() == rle_of(
            daemon, GUN, "-n", generation
        )


@pytest.mark.sanitize
def test_an_endless_stream_stops_with_its_reader(daemon):
    watcher = daemon.start("life", "watch", GUN, "-n", "2^200", "--every", "30*2^64")
    rows = [watcher.stdout.readline().split("\t") for _ in range(4)]
    watcher.kill()
    watcher.communicate()
    assert [row[1] for row in rows] == ["population", *(str(36 + 5 * i * 2**64) for i in range(3))]
    daemon.wait_for_queue("cpu", 0)


@pytest.mark.parametrize(("generations", "side"), [(100, 1024), (3000, 200), (30_000, 64)])
def test_a_png_shows_every_cell(daemon, tmp_path, generations, side):
    path = tmp_path / "gun.PNG"
    view = daemon.json("life", "step", GUN, "-n", generations, "--picture-side", side, "-o", path)[
        "view"
    ]
    left, top, dot = int(view["area"]["left"]), int(view["area"]["top"]), 2 ** view["scale"]
    with Image.open(path) as image:
        assert image.format == "PNG"
        assert side // 2 <= max(image.size) <= side
        assert dots_of(image, view) == {
            (x - (x - left) % dot, y - (y - top) % dot)
            for x, y in cells_of(rle_of(daemon, GUN, "-n", generations))
        }


def test_a_large_picture_comes_by_handle_from_a_job(daemon, tmp_path):
    soup = ["--random", "1", "--rule", "B3/S23:T16384", "-n", "0", "--picture-side", "2048"]
    job = daemon.submit("life", "step", *soup, "-o", "soup.png")
    daemon.json("jobs", "wait", job, "-o", tmp_path / "soup.png")
    assert (tmp_path / "soup.png").stat().st_size > 1 << 20
    with Image.open(tmp_path / "soup.png") as image:
        assert image.convert("RGB").size == (2048, 2048)


def test_a_gif_has_every_sample_in_one_view(daemon, glider, tmp_path):
    path = tmp_path / "glider.gif"
    view = daemon.json("life", "step", glider, "-n", 10, "--every", 4, "-o", path)["view"]
    with Image.open(path) as image:
        assert image.info["loop"] == 0
        assert [dots_of(frame, view) for frame in ImageSequence.Iterator(image)] == [
            set(cells_of(rle_of(daemon, glider, "-n", generation))) for generation in (0, 4, 8, 10)
        ]


@pytest.mark.sanitize
def test_a_batch_agrees_with_single_steps(daemon, device, glider):
    common = ["--rule", "B3/S23:T16,16", "-n", "1e12", "--max-period", 100]
    batch = ["--device", device, "life", "batch", *common]
    soups = daemon.json(*batch, "--random", 7, "--count", 40)
    for index in (0, 1, 33, 39):
        single = daemon.json("life", "step", *common, "--random", 7 + index)
        assert soups["populations"][index] == int(single["population"])
        assert soups["periods"][index] == int(single["cycle"]["period"])
    job = daemon.submit(*batch, "--random", 7, "--count", 40)
    assert answer_of(daemon.json("jobs", "wait", job)) == answer_of(soups)
    assert output_of(daemon.quern(*batch, glider, glider)).splitlines()[1:] == [
        "0\t5\t64",
        "1\t5\t64",
    ]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["step", GUN, "-n", "2^64", "-o", "x.rle"], "ask for macrocell, a window or a picture"),
        (["step", GUN, "-n", "1e6", "-o", "x.cells"], "plaintext may have 1073741824 cells"),
        (["step", GUN, "-n", "1", "--rule", "23/3/3", "-o", "x.cells"], "plaintext has two states"),
        (["step", GUN, "-n", "1", "--rule", "B3/S23:T900000000"], "take a smaller grid"),
        (["step", GUN, "-n", "2^8192"], "to 2^8192-1"),
        (["step", GUN, "-n", "1e9", "--every", "1"], "lengthen it, or stream them"),
        (["step", *SOUP, "-n", "1", "--engine", "hashlife"], "only the dense one takes a grid"),
        (["step", *SOUP, "-n", "1", "--window", "150,0,9,9"], "misses the grid"),
        (["step", "--random", "1", "-n", "1"], "needs a size"),
        (["batch", *SOUP, "-n", "1", "--count", "2000000"], "1 to 1048576 boards"),
        (["batch", GUN, "-n", "1"], "a batch needs a grid"),
        (["watch", GUN, "-n", "1", "--every", "1", "-o", "x.gif"], "takes no GIF"),
    ],
)
def test_a_refusal_says_what_to_do(daemon, tmp_path, arguments, message):
    result = daemon.quern("life", *arguments, cwd=tmp_path)
    assert result.returncode == 1
    assert message in result.stderr
    assert not list(tmp_path.iterdir())
