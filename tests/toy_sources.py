"""A mirror with every source's layout, built on the spot.

Every machine word starts with `z` and no human word does, so a test can check each label.
"""

import csv
import hashlib
import io
import json
import pickle
import zipfile
from random import Random

import openpyxl

from semeval_c.corpus import pipeline, sources, split
from semeval_c.corpus.records import text_key
from semeval_c.corpus.rows import proxies


def prose(seed, words=170, machine=False, letters=5):
    rng, sentences = Random(f"{seed} {machine}"), []
    while words > 0:
        length = rng.randint(7, 16)
        made = [("z" if machine else "h") + "".join(rng.choices("abcdefgiklopru", k=letters)) for _ in range(length)]
        sentences.append(" ".join(made).capitalize() + ".")
        words -= length
    return " ".join(sentences)


def is_machine(word):
    return word.lower().startswith("z")


def continued(human, seed, prompt=22):
    return " ".join([*human.split()[:prompt], prose(seed, 130, machine=True).replace("Z", "z", 1)])


def rewritten(human, seed):
    """It keeps two words of the original in every twenty, which is enough to match the two."""
    ours = prose(seed, len(human.split()), machine=True).split()
    return " ".join(word if index % 20 in (3, 4) else ours[index] for index, word in enumerate(human.split()))


NEWS = [prose(f"news {index}") for index in range(40)]
ESSAYS = [prose(f"essay {index}", 240) for index in range(6)]
STUDENTS = [prose(f"student {index}", 300) for index in range(20)]
ADMISSIONS = [prose(f"admission {index}", 600) for index in range(4)]
REVIEW = prose("review", 120)
BEAM_WORDS = prose("application 0", 30, machine=True)
# A held-out writer's sentence, which a training blog quotes.
QUOTED = " ".join(prose("quoted").replace(".", "").split()[:14]) + "."
# A copy in another set starts later, and is spaced differently.
ESSAY_COPY = "  ".join(ESSAYS[0].split()[15:])


def _texts(name, count, words=200, machine=False):
    return [prose(f"{name} {index}", words, machine) for index in range(count)]


def _pairs(humans, name, prompt=22):
    return {"original": humans, "sampled": [continued(text, f"{name} {text[:20]}", prompt) for text in humans]}


def _learners():
    table, archive = io.StringIO(), io.BytesIO()
    rows = [(text, "secret", 2.5) for text in _texts("learner", 3)]
    csv.writer(table).writerows([("full_text", "gender", "Overall"), *rows])
    with zipfile.ZipFile(archive, "w") as zipped:
        zipped.writestr("essays.csv", table.getvalue())
    return archive.getvalue()


def _sheet(*rows):
    book, stream = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    book.save(stream)
    return stream.getvalue()


def _whole_texts(attack):
    humans = [{"text": text, "label": "human", "data_type": "story"} for text in _texts("story", 4)]
    first, second, third = _texts("answer", 3, machine=True)
    answers = [f"Here is a 12 sentence story:{first}", second, f"{third}[assistant]: {third}"]
    answers.append("I'm not able to help with that, as I'm only a language model. " * 5)
    if attack != "direct_prompt":
        # Out of step with the plain answers, and the last is a form of none of them.
        changed = [text.replace("a", "y") if index % 9 == 4 else text for index, text in enumerate(second.split())]
        answers = [" ".join(changed), f"{first} In polishing it, I made changes.", third, prose(attack, machine=True)]
    return humans + [{"text": text, "label": "llm", "data_type": attack, "llm_type": "Toy"} for text in answers]


def _lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows).encode()


def _paired():
    abstracts, mixed, students = _texts("abstract", 20), _texts("mixed", 4), STUDENTS
    everyday, wiki = [ESSAY_COPY, *_texts("everyday", 8)], _texts("wiki", 30)
    # Short words recur from essay to essay; the long ones after them are word salad.
    essays = [f"{prose(index, 130, True, letters=2)} {prose(index, 100, True, letters=9)}" for index in range(20)]
    labelled = [[prose("alta", 20), "human"], [prose("alta", 20, True), "machine"], [prose("end", 20), "human"]]
    return {
        "evobench": {
            "GPT4/xsum_chat-a.raw_data.json": _pairs(NEWS, "a"),
            "LlaMA-2-7B/xsum_base-b.raw_data.json": _pairs(NEWS, "b"),
        },
        "fast-detect-gpt": {"exp_main/data/squad_base-c.raw_data.json": _pairs(wiki, "c")},
        "imbd": {
            "data/rewrite/xsum_rewrite_chat-d.raw_data.json": {
                "original": NEWS,
                "rewritten": _texts("d", 40, 170, True),
            }
        },
        "biscope": {
            "Dataset/Arxiv/Arxiv_human.json": [{"abs": text.replace(" ", "\n", 3)} for text in abstracts],
            "Dataset/Arxiv/Arxiv_chat-e.json": _pairs(abstracts, "e")["sampled"],
        },
        "l2r": {
            "Topic/human.json": everyday,
            "Topic/Chat-F.json": [rewritten(text, text[:20]) for text in reversed(everyday[:-1])],
        },
        "outfox": {"data/common/humans.pkl": pickle.dumps(students), "data/chatgpt/lms.pkl": pickle.dumps(essays)},
        "seqxgpt": {
            "a folder/human_lines.jsonl": _lines({"text": text, "label": "human"} for text in mixed),
            "a folder/gpt2_lines.jsonl": _lines(
                {"text": continued(text, text[:20]), "label": "gpt2", "prompt_len": len(" ".join(text.split()[:22]))}
                for text in mixed
            ),
        },
        "onestop": {
            f"{level}/Article {index}-{level}.txt": ("\ufeff" + prose(f"{level} {index}", 500)).encode()
            for index in range(3)
            for level in ("adv", "ele")
        },
        "adadetectgpt": {
            "data/xsum_chat-g.raw_data.json": _pairs(NEWS, "g", 95),
            "data/essay_chat-g.raw_data.json": _pairs(ESSAYS, "g", 95),
        },
        "alta": {"test.json": [{"sent_and_label": labelled}]},
        "ellipse": {"essays.zip": _learners()},
        "clear": {"excerpts.xlsx": _sheet(("Excerpt", "Categ"), *((text, "Lit") for text in _texts("excerpt", 12)))},
        "detectrl": {
            f"{folder}/test.json": _whole_texts(folder.lower())
            for folder in ("Direct_Prompt", "Paraphrase_Attacks", "Perturbation_Attacks")
        },
    }


def _post(name, words=300, more=""):
    """Whatever is not prose is in the machine's words, so that a label is wrong if any of it stays."""
    aside = prose(name, 12, machine=True)
    return (
        f"---\ntitle: {aside}\n---\n\n# {aside}\n\n{prose(name, words)}[^1] {more}\n\n> {aside}\n\n- {aside}\n\n"
        f"```\n{aside}\n```\n\n**{aside}**\n\n"
        f"[Hone](https://example.org) *htwo* {{{{ zsite }}}}hthree.\n\n[^1]: {aside}\n"
    ).encode()


def _answer(name):
    aside = prose(name, 12)
    return (
        f"Okay, here's an essay of about 1000 words.\n\n**{aside}**\n\n{prose(name, 330, True)}\n\n## {aside}\n\n"
        f"* {aside}\n\n---\n\nWould you like me to expand it? {aside}"
    )


def _answers(model):
    prompts = (0, 1, 3, 4, 5, 150, 151, 152, 159)
    samples = [{"prompt_index": n, "prompt": "Write.", "output": _answer(f"{model} {n}")} for n in prompts]
    refusal = {"prompt_index": 7, "prompt": "Write.", "output": f"I cannot fulfill this. {prose('refusal')}"}
    return {model: {"samples": [*samples, refusal, {"prompt_index": 8, "prompt": "Write.", "output": None}]}}


def _hart(name, heading):
    records = (
        f"# id\ngen/{n}\n\n# domain \nessay\n\n{heading}\n\n# generation\n{prose(f'{name} {n}', 170, True)}"
        for n in range(12)
    )
    return "\n========\n".join(records).encode()


def _tale(index):
    page = (
        f"<p>{prose(f'tale {index}', 300)} Zagent [REDACTED] zleft.</p><div class='licensebox'><p>Zcite it.</p></div>"
    )
    return {"creator": f"writer {index}", "raw_content": page}


def _unpaired():
    section = f"""<document xmlns="http://cnx.rice.edu/cnxml"><content>
        <section class="learning-objectives"><para>Zlearn it.</para></section>
        <para>{prose("textbook")} <span class="annotation-text">Znote it.</span> Zsee <link/>.</para>
        </content></document>"""
    story = {
        "metadata": {"passage_id": "1"},
        "document": f"ZTITLE\n By Some Writer\n Zblurb it!\n [Note: none was renewed.]\n {prose('pulp', 400)}",
        "questions": [{"responses": [{"worker_id": "of plots", "response_text": prose("plot")}]}],
    }
    reviews = [prose(f"peer {index}", 50) for index in range(3)]
    posts = "brennanbrown eevee 18f open-leaders open-work resilient-web opensource-guide chriskrycho cost-of-freedom"
    return {name: {"post.md": _post(name)} for name in posts.split()} | {
        "evobench-short": {"LlaMA-2-7B/peerread_base-h.raw_data.json": _pairs([*reviews, REVIEW], "h")},
        "slop-score": {f"results/{model}.json": _answers(model) for model in ("chat-i", "kimi-j")},
        "faid": {
            "data/Unseen_Domain/human-text/test.jsonl": _lines(
                [{"text": f"Zask. Write at least 250 words{prose('exam')}"}]
            ),
            "data/Unseen_Generator/qwen-text/test.jsonl": _lines(
                [{"text": f"Abstract: {prose('faid', machine=True)}"}]
            ),
        },
        "truth-mirror": {
            "tools/origin/a.txt": _hart("plain", "# title or prompt\nHtitle"),
            "tools/annotated/a.txt": _hart("humanized", "# url\nhttps://example.org/"),
        },
        "eevee": {"post.md": f"title: Zone\ntags: ztwo\n\n{prose('eevee')} {QUOTED} {prose('more')}".encode()},
        "confessions": {"ch01.txt": f"// zkate\n+ Zheading\n\n{prose('memoir')} //Hone// htwo.".encode()},
        "keller": {"chapter.xhtml": f"<h3>Zix</h3><p>{prose('keller')}</p>".encode()},
        "speeches": {"data/1990_a_president_r.txt": f"{prose('speech')} [Applause] {prose('more speech')}".encode()},
        "writing-guide": {"index.cnxml": section.encode()},
        "philosophy": {"index.cnxml": section.replace(prose("textbook"), prose("philosophy")).encode()},
        "scp": {"tales.json": {index: _tale(index) for index in range(14)}},
        "squality": {"dev.jsonl": _lines([story])},
        "xquad": {"xquad.en.json": {"data": [{"paragraphs": [{"context": prose("xquad")}]}]}},
        "pubmedqa": {"pqal.json": {"1": {"CONTEXTS": [prose("trial")], "LONG_ANSWER": prose("finding", 30)}}},
        "scitldr": {"dev.jsonl": _lines([{"source": [prose("tldr")]}])},
        "f1000rd": {
            "prag.csv": f"review_id,review_text,prag\n1,Zheading it.,Structure\n1,{prose('f1000')},Recap".encode()
        },
        "benbalter": {"post.md": _post("benbalter", 2100)},
        "open-advice": {
            "AnnOther.tex": f"\\authorbio{{Zbio \\emph{{zit}}.}}\n\n{prose('advice')}\\footnote{{Znote it.}}\n".encode()
        },
        "nathandyer": {"post.md": _post("nathandyer", more=QUOTED)},
        "walshbr": {f"{index}.md": _post(f"walshbr {index}", 1100) for index in range(2)},
        "openreview": {"reviews.xlsx": _sheet(("title", "review"), ("Ztitle", REVIEW))},
    }


def _prompt(name):
    published = {"origin": "expert", "response": prose(f"published {name}", 300)}
    instruction = prose(f"instruction {name}", 40)
    students = [{"origin": "MFA", "response": prose(f"mfa {name} {index}", 300)} for index in range(2)]
    # Each model goes on to recite words that a person wrote.
    models = [
        {"origin": f"chat-k{index}", "response": f"{prose(f'{name} {index}', 300, True)} {recited}"}
        for index, recited in enumerate([instruction, published["response"]])
    ]
    responses = [published, students[0], published, students[1], *models]
    return {"instruction_id": name, "instruction": instruction, "responses": responses}


def _polished():
    caption = "{{< imgflip id='a' >}}\nZcaption it.\n{{< /imgflip >}}"
    return {name: {"post.md": _post(name)} for name in ("compost-2", "bloem", "thorn")} | {
        "admission-essays": {
            "Data/Human_Data/data.json": [{"document": text} for text in ADMISSIONS],
            "Data/GPT_Data/data.json": [{"document": text} for text in _texts("application", 2, machine=True)],
        },
        "creativity-eval": {"passages.json": [_prompt(name) for name in ("D_Four", "B_Two", "A_One", "C_Three")]},
        "compost-1": {"index.md": f"1.  {prose('numbered')}\n\n    {prose('indented')}\n\n{caption}\n".encode()},
        "pastry-box-2013": {"stream/1-ann-b-baker-2013-july-09.md": _post("pastry", 620)},
        "pastry-box-2014": {"stream/2-cy-cook-2014-may-29.md": _post("box")},
    }


def write_mirror(folder):
    """With the package's tables for it."""
    contents, lines = _paired() | _unpaired() | _polished(), []
    for source in sources.SOURCES:
        for name, content in contents[source.name].items():
            data = content if isinstance(content, bytes) else json.dumps(content).encode()
            path = folder / source.folder / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(data)
            lines.append(f"{hashlib.sha256(data).hexdigest()}  {source.folder}{name}\n")
    (folder / "SHA256SUMS").write_text("".join(lines))
    keys = ("brennanbrown:post.md", "nathandyer:post.md", "admission-essays:0#2", "admission-essays:1#1")
    twins = [{"key": key, "machine": prose(key, machine=True), "generator": "twin"} for key in keys]
    twins[2]["machine"] += f" {ADMISSIONS[0]}"  # It copies its original.
    (folder / "twins.jsonl").write_bytes(_lines(twins))
    openings = [("reviews", REVIEW), *(("essays", text) for text in STUDENTS)]
    continuations = (
        {"key": text_key(text), "domain": domain, "cut": 30, "temperature": 1, "machine": f"\n{prose(text, 30, True)}"}
        for domain, text in openings
    )
    (folder / "rehearsal.jsonl").write_bytes(_lines(continuations))
    # Their machine words are those of a training text, which must not lose them on that account.
    beams = (
        {"key": text_key(text), "split": name, "cut": 20, "repetition_penalty": 1.2, "machine": f" {BEAM_WORDS}"}
        for name, text in (("test", REVIEW), ("test", STUDENTS[0]), ("development", STUDENTS[1]))
    )
    (folder / "beam-proxy.jsonl").write_bytes(_lines(beams))


def use_tables(folder, assign=setattr):
    assign(sources, "CHECKSUMS", folder / "SHA256SUMS")
    assign(split, "TIES", folder / "ties.txt")
    assign(pipeline, "TWINS", folder / "twins.jsonl")
    assign(proxies, "TABLES", folder)
