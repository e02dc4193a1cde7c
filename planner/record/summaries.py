"""Each event of the ledger gets one sentence."""

from planner.core.digests import short
from planner.core.machine_paths import without_folders
from planner.core.words import counted, inline, listed, words
from planner.record import events
from planner.record.history import History
from planner.record.runs import HistoryEntry

_EXPLORED = {
    "development_rows": "Explored a draft on {rows:,} development rows",
    "all_rows": "Explored a draft on all {rows:,} rows",
    "shuffled_targets": "Rehearsed a draft on shuffled targets",
}


def summaries(history: History) -> tuple[HistoryEntry, ...]:
    entries = ((e.time, e.event, _summary(history, e)) for e in history.events)
    return tuple(HistoryEntry(*map(inline, entry)) for entry in entries)


def _summary(history: History, event: events.Event) -> str:
    match event:
        case events.Locked():
            return _locked(history, event)
        case events.Approved():
            how = f"signed with the key {event.key}"
            if event.signature and event.by:
                how = f"given by {inline(event.by)}, {how}"
            if not event.signature:
                how = f"given by {inline(event.by)}, recorded by the student, unsigned"
            return _with(f"Approval of lock v{event.version}, {how}", event.comment)
        case events.ChangesRequested():
            signed = f", signed with the key {event.key}" if event.statement else ""
            what = f"{event.by} asked for changes to lock v{event.version}{signed}"
            return _with(what, event.comment)
        case events.Acknowledged():
            what = f"{event.by} acknowledged run {event.run}, signed with the key {event.key}"
            return _with(what, event.comment)
        case events.Commented():
            how = f"signed with the key {event.key}"
            if not event.statement:
                how = "recorded by the student, unsigned"
            return _with(f"{event.by} commented on run {event.run}, {how}", event.comment)
        case events.Declared() if event.lost:
            what = f'Declared {listed(event.lost, 3)} lost ("{event.actual}")'
            return _with(what, event.reason)
        case events.Recalled():
            plans = [
                f'"{each.study}" ({words(each.verdict or "no verdict")})' for each in event.related
            ]
            return f"Noted other plans and runs on these rows: {listed(plans) or 'none'}."
        case events.Declared():
            what = f'Declared a {event.severity} deviation in {event.field} ("{event.actual}")'
            return _with(what, event.reason)
        case events.Explored():
            return f"{_EXPLORED[event.on].format(rows=event.rows)} (exploration {event.number})."
        case events.Submitted():
            return _with(f"Imported outside scores for the model {event.model}", event.reason)
        case events.RunStarted():
            return _started(history, event)
        case events.AnswersStored():
            return f"Run {event.run} stored the answers of {counted(event.answers, 'new call')}."
        case events.PredictionsFixed():
            fixed = f"fixed its predictions ({short(event.predictions)})"
            return f"Run {event.run} {fixed}, with the test labels sealed."
        case events.LabelsRequested():
            return f"Asked for the test labels, for run {event.run}."
        case events.LabelsReleased():
            which = f"release {event.earlier + 1}, signed with the key {event.key}"
            return _with(f"Got the test labels for run {event.run}: {which}", event.comment)
        case events.RunFinished():
            further = [f"; {name}: {words(word)}" for name, word in event.hypotheses.items()]
            return f"Run {event.run} finished: {words(event.verdict)}{''.join(further)}."
        case events.RunStopped():
            ended = "failed" if event.outcome == "failed" else "was interrupted"
            early = "" if event.stored_predictions else " before storing any prediction"
            return _with(
                f"Run {event.run} {ended}{early}", without_folders(event.message).partition("\n")[0]
            )
        case events.ErrorsReviewed():
            done = sum(event.tally.counts.values())
            return f"Reviewed {done} of {event.tally.sampled} sampled errors of run {event.run}."
        case events.Explained():
            return f"Explained the candidate of run {event.run} (exploratory)."
        case events.ModelFitted():
            return f"Fitted the final model on {event.rows:,} rows ({short(event.model)})."


def _with(sentence: str, quoted: str) -> str:
    return f"{sentence}: {inline(quoted)}" if quoted else f"{sentence}."


def _locked(history: History, event: events.Locked) -> str:
    name = f"lock v{event.version} ({short(event.lock)})"
    revision = history.locks[event.version - 1].content.revision
    if revision is None:
        return f"Wrote {name}."
    if revision.kind == "binding":
        return f"Bound the {' and '.join(revision.bound)} in {name}."
    fields = ", ".join(change.field for change in revision.changes)
    when = "after" if revision.after_results else "before"
    return _with(f"Amended {fields} in {name}, {when} results existed", revision.reason)


def _started(history: History, event: events.RunStarted) -> str:
    kinds = events.RunFinished, events.RunStopped, events.PredictionsFixed
    ends = [e for e in history.events if isinstance(e, kinds)]
    sentences = [f"Run {event.run} started on lock v{event.version}."]
    if all(end.run != event.run for end in ends):
        sentences.append("It has not finished: it was interrupted, or is still going.")
    sentences += [
        f'By then the study "{seen.study}" had {seen.how} {seen.count} of its evaluation rows.'
        for seen in event.exposure
    ]
    return " ".join(sentences)
