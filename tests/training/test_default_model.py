"""The stages that rebuild the shipped model, at a small size."""

from pathlib import Path

from byomei import Coder
from byomei.catalogue.entries import Catalogue, Entry
from byomei.coding.lexicon import build_lexicon
from byomei.training.default_model import fit_record_stages
from byomei.training.keyed_records import read_jsonl
from byomei.training.term_fitting import LabelledTerm, TermFitter

CORPUS = Path(__file__).resolve().parents[2] / "corpus"
ORGANS = "胃肝肺腎脳膵脾舌膝肘"
TROUBLES = {"炎": "K", "癌": "C", "損傷": "S", "嚢胞": "D"}


def test_the_term_model_learns_a_spelling_that_the_catalogue_lacks():
    codes = {
        (organ, trouble): f"{letter}1{at}0" for at, organ in enumerate(ORGANS) for trouble, letter in TROUBLES.items()
    }
    catalogue = Catalogue("test", [Entry(organ + trouble, code) for (organ, trouble), code in codes.items()])
    labelled = [
        LabelledTerm(f"{grade}{organ}{trouble.replace('癌', '悪性腫')}", (code,))
        for (organ, trouble), code in codes.items()
        for grade in ("急性", "慢性", "多発", "重症", "陳旧性", "原発")
    ]
    fitter = TermFitter(catalogue, build_lexicon(catalogue, [], []), labelled * 10, seed=0)
    fitter.fit()
    ranked = fitter.ranker().rank([f"巨大{organ}悪性腫" for organ in ORGANS], limit=1)
    assert [catalogue.entries[best.entry].name for (best,) in ranked] == [organ + "癌" for organ in ORGANS]


def test_refitted_record_stages_code_an_unseen_record(coder, tmp_path):
    records = read_jsonl(CORPUS / "summaries.jsonl")[:40]
    fit_record_stages(coder.setup.model.terms, records, tmp_path).save(tmp_path)
    (result,) = Coder.load(model=tmp_path).code(["発熱で来院。急性腎盂腎炎と診断した。父が胃癌。"])
    assert [(code.icd10, code.is_principal) for code in result.codes] == [("N10", True)]
