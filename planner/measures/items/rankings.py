"""nDCG and the reciprocal rank of a list of documents, as trec_eval computes them."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

from planner.core.items import id_of
from planner.measures.items.counts import Counter, Counting, UnfitError, kind_of, unpacked
from planner.plan.schema import Metric

Grades = dict[str, float]


def _is_id(value: Any) -> bool:
    return type(value) in (str, int, float)


def _numbers_by_document(given: dict[Any, Any], what: str) -> dict[str, float]:
    if not all(type(value) in (int, float) and math.isfinite(value) for value in given.values()):
        raise UnfitError(f"gives a document a {what} that is no number")
    return {id_of(document): value for document, value in given.items()}


def _listed_documents(value: Any) -> list[str]:
    """A text lists them with spaces or commas between them."""
    documents = value.replace(",", " ").split() if isinstance(value, str) else value
    if type(documents) in (int, float):
        documents = [documents]
    if not isinstance(documents, list) or not all(map(_is_id, documents)):
        raise UnfitError(f"is {kind_of(value)} that lists no ids of documents")
    return list(map(id_of, documents))


def _read_grades(cell: Any) -> Grades:
    """A list names the relevant documents, each with the grade 1."""
    given = unpacked(cell)
    if isinstance(given, dict):
        grades = _numbers_by_document(given, "grade")
    else:
        grades = dict.fromkeys(_listed_documents(given), 1.0)
    if not grades:
        raise UnfitError("judges no document")
    return grades


def _read_ranking(output: Any, grades: Grades) -> list[str]:
    given = [] if output is None else unpacked(output)
    if isinstance(given, dict):
        scores = _numbers_by_document(given, "score")
        # Of two equal scores, trec_eval puts the later id first.
        return sorted(scores, key=lambda document: (scores[document], document), reverse=True)
    ranking = _listed_documents(given)
    if len(set(ranking)) < len(ranking):
        raise UnfitError("lists a document twice")
    return ranking


def _discounted(grades: Iterable[float]) -> float:
    return sum(max(grade, 0) / math.log2(rank + 1) for rank, grade in enumerate(grades, 1))


def _ndcg_counter(references: Sequence[Grades], metric: Metric) -> Counter:
    def count(grades: Grades, ranking: list[str]) -> list[float]:
        ideal = _discounted(sorted(grades.values(), reverse=True)[: metric.k])
        found = _discounted(grades.get(document, 0) for document in ranking[: metric.k])
        return [found / ideal if ideal else 0.0]

    return Counter(count)


def _reciprocal_rank(grades: Grades, ranking: list[str]) -> list[float]:
    for rank, document in enumerate(ranking, 1):
        if grades.get(document, 0) > 0:
            return [1 / rank]
    return [0.0]


def _mrr_counter(references: Sequence[Grades], metric: Metric) -> Counter:
    return Counter(_reciprocal_rank)


NDCG = Counting(_read_grades, _read_ranking, _ndcg_counter)
MRR = Counting(_read_grades, _read_ranking, _mrr_counter, can_be_right=True)
