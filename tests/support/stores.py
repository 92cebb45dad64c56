"""Keep made-up files apart from the real built-in record."""

from ensokit.store import builtin


def hide_the_agencies(patch):
    """Leave only the built-in data sets that no made-up file stands for."""
    kept = [one for one in builtin.entries() if one.dataset in ("nino34_long", "oras5", "us_rain")]
    patch.setattr(builtin, "entries", lambda: tuple(kept))


def use_made_up(patch, folder):
    patch.setenv("ENSOKIT_HOME", str(folder))
    hide_the_agencies(patch)
