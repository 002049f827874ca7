"""Cut the bundled fonts down from their originals. Needs fonttools.

Usage: make_fonts.py FOLDER_OF_INTER_OTF_FILES PHOSPHOR.ttf JetBrainsMono-Regular.ttf

Run it again after adding an icon to src/ui/icons.rs.
"""

import re
import sys
from pathlib import Path

from fontTools.subset import Options, Subsetter
from fontTools.ttLib import TTFont

ROOT = Path(__file__).parent.parent
# Latin, Greek, Cyrillic, punctuation, arrows and mathematics. Other scripts use system fonts.
TEXT = [*range(0x20, 0x530), *range(0x1E00, 0x1F00), *range(0x2000, 0x2300), 0xFFFD]


def save_subset(font: TTFont, characters: list[int], name: str) -> None:
    options = Options()
    options.layout_features = ["kern", "mark", "mkmk", "ccmp"]
    options.name_IDs = ["*"]
    subsetter = Subsetter(options)
    subsetter.populate(unicodes=characters)
    subsetter.subset(font)
    font.save(ROOT / "assets" / "fonts" / name)


def make_figures_tabular(font: TTFont) -> None:
    """egui cannot switch OpenType features on, so the digits are mapped to their tabular forms."""
    tables = font["GSUB"].table
    tabular: dict[str, str] = {}
    for record in tables.FeatureList.FeatureRecord:
        if record.FeatureTag == "tnum":
            for index in record.Feature.LookupListIndex:
                for subtable in tables.LookupList.Lookup[index].SubTable:
                    tabular |= getattr(subtable, "ExtSubTable", subtable).mapping
    for table in font["cmap"].tables:
        for digit in b"0123456789":
            if digit in table.cmap:
                table.cmap[digit] = tabular.get(table.cmap[digit], table.cmap[digit])


def main(inter: Path, phosphor: Path, mono: Path) -> None:
    for name in ("Inter-Regular.otf", "Inter-SemiBold.otf"):
        font = TTFont(inter / name, recalcTimestamp=False)
        make_figures_tabular(font)
        save_subset(font, TEXT, name)
    latin = [*range(0x20, 0x180)]
    save_subset(TTFont(mono, recalcTimestamp=False), latin, "JetBrainsMono-Regular.ttf")
    escapes = re.findall(r"\\u\{(\w+)\}", (ROOT / "src" / "ui" / "icons.rs").read_text())
    icons = [int(escape, 16) for escape in escapes]
    save_subset(TTFont(phosphor, recalcTimestamp=False), icons, "Phosphor.ttf")


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    main(*map(Path, sys.argv[1:]))
