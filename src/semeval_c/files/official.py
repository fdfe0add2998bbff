"""The names, Google Drive folders, sizes and checksums of the official files of SemEval-2024 Task 8, subtask C."""

from dataclasses import dataclass
from pathlib import Path

from semeval_c.files.jsonl import read_rows
from semeval_c.files.writing import sha256
from semeval_c.progress import log

# The bundled sample. Users' programs read it at this place in the package, as the example notebook shows.
SAMPLE = Path(__file__).parents[1] / "data" / "sample"
# The name that the predictions must have inside the uploaded zip.
SUBMISSION_NAME = "subtask_c.jsonl"


@dataclass(frozen=True)
class OfficialFile:
    """One official file. `sha256` is None where no checksum is confirmed, and the number of rows stands in."""

    name: str
    drive_folder: str
    rows: int
    sha256: str | None = None

    def matches(self, path: Path) -> bool:
        """Return whether the file at this path is the official one, as far as can be told."""
        return sha256(path) == self.sha256 if self.sha256 else count_rows(path) == self.rows

    def warn_if_different(self, path: Path) -> None:
        if not self.matches(path):
            log.warning(
                f"{path} ({count_rows(path):,} rows) differs from the official {self.name} "
                f"({self.rows:,} rows); using it as it is."
            )


def count_rows(path: Path) -> int:
    return sum(1 for _ in read_rows(path))


TRAIN = OfficialFile(
    "subtaskC_train.jsonl",
    "16bRUuoeb_LxnCkcKM-ed6X6K5t_1C6mL",
    3649,
    "4cd4b7da86fb5d3652518608688a752778a968ebf59e6fffe3c14ab4173b85cd",
)
DEV = OfficialFile(
    "subtaskC_dev.jsonl",
    TRAIN.drive_folder,
    505,
    "9ee2f622316ee78f60c7e6be45a6e13b344b61e53ca4e2c7d043eb51a2adda20",
)
TEST = OfficialFile("subtaskC.jsonl", "10DKtClzkwIIAatzHBWXZXuQNID-DNGSG", 11123)
GOLD = OfficialFile("subtaskC_gold.jsonl", "13aFJK4UyY3Gxg_2ceEAWfJvzopB1vkPc", 11123)
