"""What a site asks of its curves, as its store keeps it."""

from dataclasses import astuple

from fragvision.errors import InputError
from fragvision.report.summary import Questions
from fragvision.sizing.sieves import Limit, Sieve
from fragvision.store.database import Store, keep_setting, setting


def site_questions(store: Store) -> Questions:
    own = setting(store, "questions", {})
    envelope = [Limit(Sieve(*sieve), *shares) for sieve, *shares in own.pop("envelope", [])]
    return Questions(**own, envelope=envelope)


def keep_questions(store: Store, questions: Questions) -> None:
    if questions.fines_mm >= questions.oversize_mm:
        raise InputError("the size of fines must be less than that of oversize")
    sizes = {"fines_mm": questions.fines_mm, "oversize_mm": questions.oversize_mm}
    with store:
        keep_setting(
            store, "questions", sizes | {"envelope": list(map(astuple, questions.envelope))}
        )
