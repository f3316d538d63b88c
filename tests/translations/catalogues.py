"""The gettext catalogues, kept in step with the source. `scripts/translations` runs this."""

import io
import runpy
import sys
from pathlib import Path

from babel.messages.catalog import Catalog
from babel.messages.pofile import read_po, write_po

from tests.translations.sentences import template

ROOT = Path(__file__).parents[2]
FOLDER = ROOT / "resources" / "translations"


def languages():
    return sorted(path.stem for path in FOLDER.glob("*.po"))


def read(language):
    path = FOLDER / f"{language}.po"
    if not path.exists():
        return Catalog(language, header_comment="", project="Hermes Desktop", fuzzy=False)
    return read_po(io.BytesIO(path.read_bytes()), abort_invalid=True)


def written(catalogue):
    """Sorted, unwrapped and without locations, so that two branches' changes merge."""
    text = io.BytesIO()
    write_po(text, catalogue, width=0, no_location=True, sort_output=True, ignore_obsolete=True)
    return text.getvalue()


def forms(text):
    """Babel gives a text alone, a sequence of its plural forms, or None for a new entry."""
    return tuple(text) if isinstance(text, list | tuple) else (text or "",)


def missing(catalogue):
    """A reworded sentence keeps its old translation as a fuzzy guess, which is never shown."""
    return [each for each in catalogue if each.id and (each.fuzzy or not all(forms(each.string)))]


def compile_all():
    runpy.run_path(str(ROOT / "packaging" / "compile_translations.py"))


def main(new_languages):
    source, count = template(), 0
    for language in sorted({*languages(), *new_languages}):
        catalogue = read(language)
        catalogue.update(source, update_creation_date=False)
        (FOLDER / f"{language}.po").write_bytes(written(catalogue))
        for each in missing(catalogue):
            print(f"{language}: {'fuzzy' if each.fuzzy else 'empty'}: {each.id!r}")
            count += 1
    compile_all()
    print(f"{count} to translate.", file=sys.stderr)
    return 1 if count else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
