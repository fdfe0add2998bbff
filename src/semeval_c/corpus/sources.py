"""The public sets. Their files and checksums are in `tables/SHA256SUMS`."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from semeval_c.corpus import scored_side
from semeval_c.corpus.originals import TABLES, Files, Original
from semeval_c.corpus.pieces import Kind, Piece
from semeval_c.corpus.readers import (
    academic,
    alta,
    answers,
    biscope,
    detectrl,
    essays,
    fiction,
    human,
    l2r,
    outfox,
    pairs,
    seqxgpt,
)
from semeval_c.corpus.rows import Filed, Maker

CHECKSUMS = TABLES / "SHA256SUMS"
_UNSTATED = "none stated"
_TEXTBOOKS = Kind("textbooks", "essay")


@dataclass(frozen=True)
class Source:
    name: str
    repository: str
    commit: str
    licence: str
    citation: str
    read: Callable[[Files], Sequence[Original] | Sequence[Piece]]
    # How a paired set that is only scored is made into rows.
    scored: Callable[[Maker], Filed] | None = None
    held_out: bool = False
    # Its files, where it shares a repository with another source.
    pattern: str = ""

    @property
    def trainable(self) -> bool:
        return self.scored is None and not self.held_out

    @property
    def folder(self) -> str:
        """Where its files are under GitHub's raw-file address, or under a mirror."""
        return f"{self.repository}/{self.commit}/"

    def checksums(self) -> dict[str, str]:
        """The SHA-256 of each of its files, by the file's path in the repository."""
        lines = (line.split("  ", 1) for line in CHECKSUMS.read_text(encoding="utf-8").splitlines())
        ours = ((path, sha) for sha, path in lines if path.startswith(self.folder) and re.search(self.pattern, path))
        return dict(sorted((path.removeprefix(self.folder), sha) for path, sha in ours))


SOURCES = (
    Source(
        "evobench",
        "innerfirexy/EvoBench",
        "88fed25e0479c01a361f1cfe052b3f81a449ac5e",
        "MIT",
        "EvoBench, from a copy of happy-Moer/EvoBench",
        pairs.evobench,
        pattern="/(?:xsum|writing)_",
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
    Source(
        "evobench-short",
        "innerfirexy/EvoBench",
        "88fed25e0479c01a361f1cfe052b3f81a449ac5e",
        "MIT",
        "EvoBench, from a copy of happy-Moer/EvoBench",
        academic.evobench_short,
        pattern="/(?:peerread|pubmed)_",
    ),
    Source(
        "slop-score",
        "sam-paech/slop-score",
        "289264ab2a0df1358ef81ced3c259610ea709514",
        "MIT",
        "Slop Score (Sam Paech)",
        answers.slop_score,
    ),
    Source("faid", "ngocminhta/FAID", "8b74ca6d70fe460b0de0179e0341cef85e92b312", "MIT", "FAID", answers.faid),
    Source(
        "truth-mirror",
        "baoguangsheng/truth-mirror",
        "3adce1bb596be8eada8b81c38e940cea8b21f8ae",
        "MIT",
        "HART (Bao et al., 2025)",
        answers.truth_mirror,
    ),
    Source(
        "brennanbrown",
        "brennanbrown/old-blog",
        "0510e2569ab15c3ad36c50d4196ecfb3eeb9b9c6",
        "CC BY-SA 4.0",
        "Brennan K. Brown",
        essays.posts("Brennan K. Brown"),
    ),
    Source(
        "eevee",
        "eevee/eev.ee",
        "992b5c21017e44b8d985e1b3b62ebd3534c93ed3",
        "CC BY 3.0 US",
        "Eevee",
        essays.posts("Eevee"),
    ),
    Source(
        "confessions",
        "hintjens/confessions",
        "f2685f2865009d20fed69108f71c2a66a6a55a2c",
        "CC BY-SA 4.0",
        "Pieter Hintjens",
        essays.confessions,
    ),
    Source(
        "keller",
        "standardebooks/helen-keller_the-story-of-my-life",
        "67eab88dc9fa09d6e42b36c9595de91bf23fee7b",
        "public domain in the US, and CC0",
        "Helen Keller, in Standard Ebooks' edition",
        essays.keller,
    ),
    Source(
        "18f",
        "18F/18f.gsa.gov",
        "65d241e6fd19fdb2fc9d24c5bf5158d97cea1d36",
        "CC0",
        "18F",
        essays.posts("18F", essays.EDITED),
    ),
    Source(
        "open-leaders",
        "open-organization/open-org-leaders-manual",
        "e23282b7cf63d46165f5ab867b5054fc70df9558",
        "CC BY-SA 4.0",
        "Red Hat and contributors",
        essays.posts("The Open Organization", essays.EDITED),
    ),
    Source(
        "open-work",
        "open-organization/open-org-distributed-work-guide",
        "26805c9d2e0f5d2650d2585fcd04fe2fde5539c0",
        "CC BY-SA 4.0",
        "Red Hat and contributors",
        essays.posts("The Open Organization", essays.EDITED),
    ),
    Source(
        "resilient-web",
        "adactio/resilientwebdesign",
        "555998e4e7650c0104437aded2041aaeb0a33aeb",
        "CC BY-SA 4.0",
        "Jeremy Keith",
        essays.posts("Jeremy Keith", essays.EDITED),
    ),
    Source(
        "opensource-guide",
        "github/opensource.guide",
        "1fa0abd0a557a359dd3fede0427240f6d5504dc2",
        "CC BY 4.0",
        "GitHub and contributors",
        essays.posts("GitHub", essays.EDITED),
    ),
    Source(
        "speeches",
        "stdlib-js/datasets-sotu",
        "9d001ba559bcbe2ad86e86a09d6b698905e3c28f",
        "CC0",
        "State of the Union addresses, collected by stdlib",
        essays.speeches,
    ),
    Source(
        "writing-guide",
        "openstax/osbooks-writing-guide",
        "b12cd92923546b463b637276a2bb6605028a5092",
        "CC BY 4.0",
        "OpenStax",
        essays.textbook("OpenStax", _TEXTBOOKS),
    ),
    Source(
        "philosophy",
        "openstax/osbooks-introduction-philosophy",
        "1294629a3128a5c5703da08186edfd6f6b6e26a1",
        "CC BY 4.0",
        "OpenStax",
        essays.textbook("OpenStax", _TEXTBOOKS),
    ),
    Source(
        "scp",
        "scp-data/scp-api",
        "bc693c2077bbdd887a69346a5df9a9886eb81346",
        "CC BY-SA 3.0",
        "SCP Wiki authors, each named in `author`",
        fiction.scp,
    ),
    Source(
        "squality",
        "nyu-mll/SQuALITY",
        "af4a6564500c000080508a8cb98d77bbe05103a0",
        "Project Gutenberg licence; summaries CC BY 4.0",
        "SQuALITY (Wang et al., 2022)",
        fiction.squality,
    ),
    Source(
        "xquad",
        "google-deepmind/xquad",
        "7d30520c717524000f0d9d2f9c10a069acd9d285",
        "CC BY-SA 4.0",
        "XQuAD, from Wikipedia",
        academic.xquad,
    ),
    Source(
        "pubmedqa",
        "pubmedqa/pubmedqa",
        "1cbae8e92f72f20c8d3747cbb3bf5bc53554d997",
        "MIT",
        "PubMedQA (Jin et al., 2019)",
        academic.pubmedqa,
    ),
    Source(
        "scitldr",
        "allenai/scitldr",
        "5ccad9c00a60ad75c9e04abf7f27d0f53f983b20",
        "Apache-2.0",
        "SciTLDR (Cachola et al., 2020)",
        academic.scitldr,
    ),
    Source(
        "f1000rd",
        "UKPLab/f1000rd",
        "77555d5c138bd770ccd9048b94cc3b2b0637b0be",
        "CC BY-SA 4.0",
        "F1000RD (Kuznetsov et al., 2022)",
        academic.f1000rd,
    ),
    Source(
        "benbalter",
        "benbalter/benbalter.github.com",
        "690c559c5c0150442e515f8da5dc37f926a1115a",
        "CC BY 3.0",
        "Ben Balter",
        essays.posts("Ben Balter", side="calibration"),
        held_out=True,
    ),
    Source(
        "open-advice",
        "Open-Advice/Open-Advice",
        "c3e03b669f7ea7b20ef98378210cdbc8a7ea7edc",
        "CC BY-SA",
        "Open Advice (ed. Lydia Pintscher)",
        essays.open_advice,
        held_out=True,
    ),
    Source(
        "nathandyer",
        "nathandyer/nathandyer.github.io",
        "a9be68c950046e8867ea95ea17c9e30691b46501",
        "CC BY-SA 4.0",
        "Nathan Dyer",
        essays.posts("Nathan Dyer", side="test"),
        held_out=True,
    ),
    Source(
        "chriskrycho",
        "chriskrycho/v5.chriskrycho.com",
        "6b487e92add63d13c58dcf441ce447d155d77056",
        "CC BY 4.0",
        "Chris Krycho",
        essays.posts("Chris Krycho", side="test"),
        held_out=True,
    ),
    Source(
        "walshbr",
        "walshbr/walshbr.github.io",
        "f2d9e266b6b1dcba6c54b21c7607908bc8b268b5",
        "CC BY 3.0",
        "Brandon Walsh",
        essays.posts("Brandon Walsh", side="test"),
        held_out=True,
    ),
    Source(
        "cost-of-freedom",
        "costoffreedom/costoffreedom-book",
        "2206d40f4fbd41d7489de1da00d444b3d56f0f0a",
        "CC0",
        "Cost of Freedom, by several authors",
        essays.posts("Cost of Freedom", side="test"),
        held_out=True,
    ),
    Source(
        "openreview",
        "Seafoodair/Openreview",
        "955e0b8f903a49e2167bbc417fd2f5a0a6e1b5a0",
        _UNSTATED,
        "Reviews of ICLR 2017, collected by Seafoodair",
        academic.openreview,
        held_out=True,
    ),
)
