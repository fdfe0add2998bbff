"""The public sets. Their files and checksums are in `tables/SHA256SUMS`."""

from collections.abc import Callable
from dataclasses import dataclass

from semeval_c.corpus import scored_side
from semeval_c.corpus.originals import TABLES, Files, Original
from semeval_c.corpus.readers import alta, biscope, detectrl, human, l2r, outfox, pairs, seqxgpt
from semeval_c.corpus.rows import Maker

CHECKSUMS = TABLES / "SHA256SUMS"
_UNSTATED = "none stated"


@dataclass(frozen=True)
class Source:
    name: str
    repository: str
    commit: str
    licence: str
    citation: str
    read: Callable[[Files], list[Original]]
    # How a set that is only scored is made into rows; None for a set that may be trained on.
    scored: Callable[[Maker], scored_side.Filed] | None = None

    @property
    def trainable(self) -> bool:
        return self.scored is None

    @property
    def folder(self) -> str:
        """Where its files are under GitHub's raw-file address, or under a mirror."""
        return f"{self.repository}/{self.commit}/"

    def checksums(self) -> dict[str, str]:
        """The SHA-256 of each of its files, by the file's path in the repository."""
        lines = (line.split("  ", 1) for line in CHECKSUMS.read_text(encoding="utf-8").splitlines())
        return dict(
            sorted((path.removeprefix(self.folder), sha) for sha, path in lines if path.startswith(self.folder))
        )


SOURCES = (
    Source(
        "evobench",
        "innerfirexy/EvoBench",
        "88fed25e0479c01a361f1cfe052b3f81a449ac5e",
        "MIT",
        "EvoBench, from a copy of happy-Moer/EvoBench",
        pairs.evobench,
    ),
    Source(
        "fast-detect-gpt",
        "baoguangsheng/fast-detect-gpt",
        "971b05202bac2bb504d60c0ac0812fea7a8f7c82",
        "MIT",
        "Fast-DetectGPT (Bao et al., 2024)",
        pairs.fast_detect_gpt,
    ),
    Source(
        "imbd",
        "Jiaqi-Chen-00/ImBD",
        "ef0ad54b84989c7a5ef7d119dd40d93ce0675db4",
        "Apache-2.0",
        "Imitate Before Detect (Chen et al., 2025)",
        pairs.imbd,
    ),
    Source(
        "biscope",
        "MarkGHX/BiScope",
        "9e4057d8be54363a5c8f368882a646e96aaf70fa",
        "CC BY-SA 4.0",
        "BiScope (Guo et al., 2024)",
        biscope.read,
    ),
    Source(
        "l2r",
        "ranhli/l2r_data",
        "2e0f258faa442b26ff3d28aeddcb13323b6496e3",
        "CC BY 3.0",
        "Learning to Rewrite (Hao et al., 2024)",
        l2r.read,
    ),
    Source(
        "outfox",
        "ryuryukke/OUTFOX",
        "80275f576058cbeca7f2edcb02ced5750b95a63f",
        "Apache-2.0",
        "OUTFOX (Koike et al., 2024)",
        outfox.read,
    ),
    Source(
        "seqxgpt",
        "Jihuai-wpy/SeqXGPT",
        "da2f264160c12a95c9573c4820fefaa75a68a0f9",
        "Apache-2.0",
        "SeqXGPT (Wang et al., 2023)",
        seqxgpt.read,
    ),
    Source(
        "onestop",
        "nishkalavallabhi/OneStopEnglishCorpus",
        "37f8db3945cd2f3cc0caafe45674147b224349be",
        "CC BY-SA 4.0",
        "OneStopEnglish (Vajjala and Lučić, 2018)",
        human.onestop,
    ),
    Source(
        "adadetectgpt",
        "Mamba413/AdaDetectGPT",
        "ff83b52efd0d2f81afac1692d4ea0765658bb6e0",
        _UNSTATED,
        "AdaDetectGPT (Zhou et al., 2025)",
        pairs.adadetectgpt,
        scored_side.continued,
    ),
    Source(
        "alta",
        "JoelJohnThomas/ALTA2024_SharedTask",
        "472c943427af3f4eeba1379cac7ffb11cd9b9dcf",
        _UNSTATED,
        "The ALTA 2024 shared task, from a participant's copy of its phase-1 test set",
        alta.read,
        scored_side.by_sentence,
    ),
    Source(
        "ellipse",
        "scrosseye/ELLIPSE-Corpus",
        "b5f4469611d2596810d31d1a60921e54ce97ad07",
        "CC BY-NC-SA 4.0",
        "ELLIPSE (Crossley et al., 2023)",
        human.ellipse,
        scored_side.human_only,
    ),
    Source(
        "clear",
        "scrosseye/CLEAR-Corpus",
        "dbf1cf0df30bf6be8b0691d2c078b75043ca6199",
        "CC BY-NC-SA 4.0",
        "CLEAR (Crossley et al., 2021)",
        human.clear,
        scored_side.human_only,
    ),
    Source(
        "detectrl",
        "NLP2CT/DetectRL",
        "3472f0ae3cc81133c821e901f6d5c8f79c60dd23",
        _UNSTATED,
        "DetectRL (Wu et al., 2024)",
        detectrl.read,
        scored_side.whole_texts,
    ),
)
