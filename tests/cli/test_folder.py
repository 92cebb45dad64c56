import pytest

from ensokit.cli.folder import staging
from ensokit.cli.terminal import with_options
from ensokit.core.errors import InputError, collect_notes
from ensokit.core.saving import replacing


def write(folder, files, *, command="verify", inputs=()):
    with staging(folder, command, inputs) as stage:
        for name, text in files.items():
            (stage / name).write_text(text)


def contents(folder):
    return {path.name: path.read_text() for path in folder.glob("[!.]*")}


def test_a_second_run_replaces_the_first_and_touches_nothing_else(tmp_path):
    (tmp_path / "mine.csv").write_text("mine")
    write(tmp_path, {"index.csv": "0"}, command="index")
    write(tmp_path, {"skill.csv": "1", "differences.csv": "1"})
    write(tmp_path, {"skill.csv": "2"})
    assert contents(tmp_path) == {"mine.csv": "mine", "index.csv": "0", "skill.csv": "2"}


def test_an_earlier_result_that_was_edited_or_is_read_is_kept_and_named(tmp_path):
    write(tmp_path, {"edited.csv": "1", "read.csv": "1"})
    (tmp_path / "edited.csv").write_text("my remarks")
    with collect_notes() as notes:
        write(tmp_path, {"skill.csv": "2"}, inputs=[tmp_path / "read.csv"])
    assert contents(tmp_path) == {"edited.csv": "my remarks", "read.csv": "1", "skill.csv": "2"}
    assert len(notes) == 2


@pytest.mark.parametrize("link", ["symlink_to", "hardlink_to"])
def test_an_input_is_not_overwritten_under_any_name(tmp_path, link):
    (tmp_path / "cases.csv").write_text("mine")
    getattr(tmp_path / "link.csv", link)(tmp_path / "cases.csv")
    with pytest.raises(InputError, match=r"cases\.csv: this is an input"):
        write(tmp_path, {"a.csv": "1", "cases.csv": "1"}, inputs=[tmp_path / "link.csv"])
    assert contents(tmp_path) == {"cases.csv": "mine", "link.csv": "mine"}


@pytest.mark.parametrize("listed", ['{"../outside.csv": ""}', "[1]", "\0", "null"])
def test_any_list_of_the_last_run_is_harmless(tmp_path, listed):
    (tmp_path / "outside.csv").write_text("")
    (tmp_path / "out").mkdir()
    (tmp_path / "out/.ensokit-verify.json").write_text(listed)
    write(tmp_path / "out", {"skill.csv": "1"})
    assert (tmp_path / "outside.csv").exists()


def test_a_write_that_fails_leaves_the_earlier_files(tmp_path):
    def fill_disk(path):
        path.write_text("half")
        raise OSError("No space left on device")

    write(tmp_path, {"skill.csv": "1"})
    before = sorted(tmp_path.iterdir())
    with pytest.raises(OSError, match="space"), staging(tmp_path, "verify", ()) as stage:
        fill_disk(stage / "skill.csv")
    with pytest.raises(OSError, match="space"), replacing(tmp_path / "skill.csv") as partial:
        fill_disk(partial)
    assert contents(tmp_path) == {"skill.csv": "1"}
    assert sorted(tmp_path.iterdir()) == before


@pytest.mark.parametrize(
    ("message", "shown"),
    [
        ("say `obs_averaging=3`", "say --obs-averaging 3"),
        ("choose with `variable=`", "choose with --variable"),
        ("`day_first=True` or `day_first=False`", "--day-first or --no-day-first"),
        ("`units='degF'`", "--units degF"),
        ("`columns={'issue': 'origin', 'mean': 'x'}`", "--columns issue=origin,mean=x"),
        ("run `ensokit data update`", "run `ensokit data update`"),
    ],
)
def test_parameters_are_shown_as_options(message, shown):
    assert with_options(message) == shown


@pytest.mark.parametrize(
    "prepare",
    [
        lambda folder: (folder / "skill.csv").write_text("mine"),
        lambda folder: write(folder, {"skill.csv": "theirs"}, command="hindcast"),
        lambda folder: [write(folder, {"skill.csv": "1"}), (folder / "skill.csv").write_text("2")],
        lambda folder: [write(folder, {"skill.csv": "1"}), (folder / "skill.csv").chmod(0o444)],
    ],
    ids=["the user's", "another command's", "edited", "read-only"],
)
def test_only_the_commands_own_untouched_file_is_replaced(tmp_path, prepare):
    prepare(tmp_path)
    before = contents(tmp_path)
    with pytest.raises(InputError, match=r"skill\.csv: .* nothing was written"):
        write(tmp_path, {"a.csv": "new", "skill.csv": "new"})
    assert contents(tmp_path) == before
