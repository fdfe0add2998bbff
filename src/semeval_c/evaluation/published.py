"""Figures that others have published, all from training on the full 3,649 rows."""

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
