"""The MAE that others have published on the official dev and test sets, shown beside ours by `make score`."""

from collections.abc import Mapping

from semeval_c.evaluation.report.tables import Table, number

DEV_MAE = {
    "TueSents character BiLSTM": 48.9,
    "TueSents sentence BiLSTM": 13.5,
    "Organisers' Longformer baseline": 3.53,
    "DeepPavlov, after the deadline": 2.38,
}
TEST_MAE = {
    "TueSents sentence BiLSTM": 58.95,
    "Organisers' Longformer baseline": 21.54,
    "TM-TREK, the winner": 15.68,
    "DeepPavlov, after the deadline": 13.38,
}


def published_table(split: str, mae_by_system: Mapping[str, float]) -> Table:
    rows = [[system, number(mae)] for system, mae in mae_by_system.items()]
    return Table(f"Published {split} figures", ["system", "MAE"], rows, "All trained on the full 3,649 rows.")
