"""Makes a plan of a parsed question: settles what it asks, and which of several namesakes it means."""

import itertools
from collections.abc import Callable, Iterator
from dataclasses import replace
from datetime import datetime

from lineage.assistant.questions.plans import Intent, Kind, NoPlan, Outcome, Plan, Subject
from lineage.assistant.questions.reading import times
from lineage.assistant.questions.reading.clauses import Ask, Clause, Parse
from lineage.assistant.questions.reading.tokens import Match, Name, Token, Unread
from lineage.models import Dataset

MOST_CHOICES = 20
# Two clauses may ask one question: "which upstream jobs write X?"
_TOGETHER = {
    frozenset({Intent.UPSTREAM, Intent.WRITERS}): Intent.UPSTREAM,
    frozenset({Intent.UPSTREAM, Intent.CALCULATION}): Intent.CALCULATION,
    frozenset({Intent.DOWNSTREAM, Intent.READERS}): Intent.DOWNSTREAM,
    frozenset({Intent.DOWNSTREAM, Intent.IMPACT}): Intent.IMPACT,
    frozenset({Intent.READERS, Intent.IMPACT}): Intent.IMPACT,
    frozenset({Intent.READERS, Intent.DOWNSTREAM, Intent.IMPACT}): Intent.IMPACT,
    frozenset({Intent.UPSTREAM, Intent.DOWNSTREAM}): Intent.LINEAGE,
    frozenset({Intent.WRITERS, Intent.CALCULATION}): Intent.CALCULATION,
    frozenset({Intent.WRITERS, Intent.READERS}): Intent.JOBS,
}
_REVERSED = {
    Intent.UPSTREAM: Intent.DOWNSTREAM,
    Intent.DOWNSTREAM: Intent.UPSTREAM,
    Intent.IMPACT: Intent.UPSTREAM,
    Intent.WRITERS: Intent.READERS,
    Intent.READERS: Intent.WRITERS,
}


class Meaning:
    def __init__(self, parse: Parse, context: Subject, now: datetime, asker: str, previous: Plan | None) -> None:
        self._previous = previous
        self._parse, self._context, self._now, self._asker = parse, context, now, asker
        self._clauses = [one for one in parse.clauses if one.ask is not Ask.TRACE] or parse.clauses

    def plan(self) -> Plan | NoPlan:
        """Returns a plan or a choice. Raises `Unread`."""
        if (
            self._previous
            and self._parse.has("^ (ABOUT|FOR|DO|IN|OF)? NAME $")
            and (again := self._again(self._previous))
        ):
            return again
        by_clause = [list(self._plans(clause)) for clause in self._clauses]
        plans = _merged(by_clause)
        faults = [plan.fault() for plan in plans or itertools.chain(*by_clause)]
        if all(faults):
            raise Unread(faults[0] or "", Outcome.UNKNOWN if "needs" in (faults[0] or "") else Outcome.OUT_OF_SCOPE)
        names = [name for one in self._clauses for end in (one.source, one.target) if end for name in end.names]
        if plans is None:
            reason = (
                "What do you want to know?" if self._parse.is_open else "That asks more than one thing. Choose one."
            )
            return _choice(reason, [*itertools.chain(*by_clause)])
        if guessed := next((name for name in names if name.guessed), None):
            return replace(_choice(f"Nothing called “{guessed.text}” is known here.", plans), outcome=Outcome.UNKNOWN)
        if plans[0].intent is Intent.REACHES and self._parse.either_way:
            plans = [replace(one, intent=Intent.LINKED) if not one.tag else one for one in plans]
        if plans[0].intent is Intent.REACHES and self._asks_for_more_than_a_path():
            return _choice("Headwater cannot list that, but it can say whether the data gets there, and how.", plans)
        plans = [plan for plan in plans if not plan.fault()]
        return plans[0] if len(plans) == 1 else _choice("Several things have that name. Which do you mean?", plans)

    def _again(self, previous: Plan) -> Plan | NoPlan | None:
        """ "And phone?" asks the previous question of another name. After "does A reach B?", it could be either end."""
        [name] = self._parse.names
        is_unclear = (
            not self._parse.has("^ DO") if previous.target else previous.subject.column and self._parse.has("IN|OF")
        )
        if name.tags or name.by_column or is_unclear or any(one.guessed for one in name.names):
            return None
        ways = self._subjects(
            name, bool(previous.subject.job), Clause(Ask.CALCULATE if previous.subject.column else Ask.FLOW)
        )
        plans = [plan for subjects in ways if not (plan := replace(previous, subjects=subjects)).fault()]
        return (
            _choice("Several things have that name. Which do you mean?", plans)
            if plans[1:]
            else next(iter(plans), None)
        )

    def _asks_for_more_than_a_path(self) -> bool:
        roles, [clause, *_] = self._parse.roles, self._clauses
        if clause.source and clause.source.by_column:
            return True
        of_columns = (clause.target and clause.target.by_column) or (clause.source and clause.source.tags)
        lists = clause.ask is Ask.EVENT or of_columns or roles & {"ROUTE", "LINEAGE"}
        return bool(self._parse.kinds or self._parse.within or (roles & {"WHAT", "WHO", "COUNT"} and not lists))

    def _plans(self, clause: Clause) -> Iterator[Plan]:
        ends = [end for end in (clause.source, clause.target) if end]
        if clause.ask is Ask.AGAIN:
            if not self._previous:
                raise Unread("")
            narrowed = self._limited(self._previous)
            if "REVERSE" in self._parse.roles:
                if narrowed.intent not in _REVERSED:
                    raise Unread("The previous question has no other direction.")
                narrowed = replace(narrowed, intent=_REVERSED[narrowed.intent])
            if self._parse.has("HOW") and narrowed.intent is not Intent.REACHES:
                raise Unread("")
            with_owners = narrowed.with_owners or self._previous.with_owners
            yield replace(narrowed, within=narrowed.within or self._previous.within, with_owners=with_owners)
            return
        if clause.ask is Ask.OWNED:
            owner = ends[0].value if ends[0].role == "PERSON" else self._asker
            yield self._limited(Plan(Intent.OWNED, owner=owner))
            return
        if not ends and clause.ask not in (Ask.CHANGES, Ask.GAPS, Ask.FAILURES, Ask.RUNS):
            raise Unread("The question names no dataset, column or job that is known here.", Outcome.UNKNOWN)
        if len(ends) == 2 and ends[1].tags:
            raise Unread(f"Headwater cannot tell how “{ends[1].text}” fits the question, so it does not answer.")
        tags = next((end.tags for end in ends if end.tags), (None,))
        sources = self._subjects(clause.source, self._source_is_job(clause, tags[0]), clause)
        is_job = {Ask.READ: True, Ask.WRITE: False, Ask.CALCULATE: False, Ask.HOLD: False}.get(clause.ask)
        targets = self._subjects(clause.target, is_job, clause)
        for source, target, tag in itertools.islice(itertools.product(sources, targets, tags), 10 * MOST_CHOICES):
            plan = self._plan(clause, source, target, tag)
            if (
                any(end.by_column for end in ends)
                and plan.intent not in (Intent.TAGS, Intent.REACHES)
                and not plan.within
            ):
                raise Unread("Headwater cannot answer that for each column of a dataset. Name the columns.")
            yield plan

    def _source_is_job(self, clause: Clause, tag: str | None) -> bool | None:
        """A job often has its table's name. It is a job that writes or fails, and a table that is read."""
        if tag or (clause.ask in (Ask.READ, Ask.HOLD) and not self._parse.of_output):
            return False
        fails = clause.ask is Ask.EVENT and not self._parse.roles & {"ALTER", "CHANGE"}
        acts = clause.ask in (Ask.WRITE, Ask.CALCULATE, Ask.RUNS, Ask.GAPS, Ask.FAILURES)
        return True if fails or acts or self._parse.of_output else None

    def _plan(self, clause: Clause, source: tuple[Subject, ...], target: tuple[Subject, ...], tag: str | None) -> Plan:
        parse, ask = self._parse, clause.ask
        if parse.of_output and not (source and all(one.job for one in source)):
            raise Unread("Only a job has an output. Name the dataset itself.")
        if ask is Ask.CHANGES:
            since, until = parse.period or (self._now - times.RECENTLY, None)
            return self._limited(Plan(Intent.CHANGES, source, tag=tag, since=since, until=until))
        if ask in (Ask.OWNERS, Ask.RUNS, Ask.GAPS, Ask.FAILURES, Ask.ENTRIES):
            return self._limited(Plan(Intent[ask.name], source, tag=tag))
        if ask is Ask.HOLD:
            return self._holding(source, target, tag)
        if clause.source and clause.target:
            if len(target) > 1:
                raise Unread("Ask whether the data reaches one target at a time.")
            if target[0].job and len(source) == 1 and _of_columns(parse, clause) and not source[0].column and not tag:
                return self._timed(
                    Plan(Intent.UPSTREAM, target, kinds=(Kind.COLUMN,), within=source[0].name, direct=True)
                )
            writes = ask in (Ask.WRITE, Ask.CALCULATE) and source and source[0].job
            by_job = writes or (ask is Ask.READ and target[0].job)
            direct = "DIRECT" in parse.roles or bool(by_job and "DEEP" not in parse.roles and not tag)
            return self._timed(Plan(Intent.REACHES, source, target[0], tag, direct=direct and not tag))
        if tag and clause.target:
            if not target and ask in (Ask.FLOW, Ask.TRACE):
                return self._limited(Plan(Intent.ENTRIES if ask is Ask.FLOW else Intent.TAGGED, tag=tag))
            if not target or ask in (Ask.WRITE, Ask.CALCULATE):
                raise Unread(f"Name a dataset, to learn where its {tag} comes from.", Outcome.UNKNOWN)
            return self._limited(Plan(Intent.TAGS, target, tag=tag))
        if tag and ask in (Ask.EVENT, Ask.CALCULATE):
            raise Unread(f"{tag} is a tag, and the question needs a dataset, column or job.")
        if tag:
            jobs = (Kind.JOB,) if ask is Ask.READ and "WHO" in parse.roles and not parse.with_owners else ()
            return self._limited(Plan(Intent.TAGGED, source, tag=tag, kinds=jobs))
        return self._from(ask, source) if clause.source else self._to(ask, target)

    def _holding(self, source: tuple[Subject, ...], target: tuple[Subject, ...], tag: str | None) -> Plan:
        if target and target[0].job and tag and len(target) == 1:
            return self._timed(Plan(Intent.REACHES, target=target[0], tag=tag))
        if source and not target and self._parse.kinds and set(self._parse.kinds) != {Kind.COLUMN}:
            return self._limited(Plan(Intent.TAGGED, source, tag=tag))
        if not (source or target):
            return self._limited(Plan(Intent.TAGGED, tag=tag))
        plan = self._limited(Plan(Intent.TAGS, target or source, tag=tag))
        return replace(plan, kinds=()) if plan.kinds == (Kind.COLUMN,) else plan

    def _from(self, ask: Ask, subjects: tuple[Subject, ...]) -> Plan:
        of_job = all(one.job for one in subjects)
        if ask in (Ask.EVENT, Ask.DEPEND):
            return self._limited(Plan(Intent.IMPACT, subjects))
        if ask is Ask.READ and of_job:
            readers = () if self._parse.kinds else (Kind.JOB,)
            return self._limited(Plan(Intent.IMPACT, subjects, kinds=readers, direct=self._wants_jobs()))
        if ask is Ask.READ and self._wants_jobs() and (self._parse.kinds or not self._parse.within):
            return replace(self._limited(Plan(Intent.READERS, subjects)), kinds=(), direct=False)
        if ask is Ask.READ:  # to filter or join by a column is to use it
            return self._limited(Plan(Intent.IMPACT if subjects[0].column else Intent.DOWNSTREAM, subjects))
        writes = of_job and (ask is Ask.WRITE or ("OUTPUTS" in self._parse.roles and len(self._clauses) == 1))
        writes = writes and "DEEP" not in self._parse.roles and not self._parse.of_output
        return self._limited(Plan(Intent.DOWNSTREAM, subjects, direct=writes))

    def _to(self, ask: Ask, subjects: tuple[Subject, ...]) -> Plan:
        roles, of_job = self._parse.roles, all(one.job for one in subjects)
        by_whom = ask is Ask.WRITE or (ask is Ask.CALCULATE and (self._parse.kinds or roles & {"WHO", "WHERE"}))
        if by_whom and "HOW" not in roles and self._wants_jobs():
            return replace(self._limited(Plan(Intent.WRITERS, subjects)), kinds=(), direct=False)
        if ask in (Ask.WRITE, Ask.CALCULATE) and not self._parse.kinds:
            return self._limited(Plan(Intent.CALCULATION if "DEEP" not in roles else Intent.UPSTREAM, subjects))
        if ask is Ask.TRACE and "FULL" in roles:
            return self._limited(Plan(Intent.LINEAGE, subjects))
        inputs = any(token.value in ("input", "inputs") for token in self._parse.sentence.tokens)
        reads = of_job and (ask is Ask.READ or inputs) and "DEEP" not in roles
        return self._limited(Plan(Intent.UPSTREAM, subjects, direct=reads))

    def _wants_jobs(self) -> bool:
        return set(self._parse.kinds) <= {Kind.JOB} and "DEEP" not in self._parse.roles

    def _limited(self, plan: Plan) -> Plan:
        parse = self._parse
        kinds = tuple(dict.fromkeys(parse.kinds)) or plan.kinds
        direct = plan.direct or "DIRECT" in parse.roles
        return self._timed(
            replace(plan, kinds=kinds, within=parse.within, direct=direct, with_owners=parse.with_owners)
        )

    def _timed(self, plan: Plan) -> Plan:
        period = self._parse.period
        return replace(plan, since=period.since, until=period.until) if period else plan

    def _subjects(self, token: Token | None, is_job: bool | None, clause: Clause) -> list[tuple[Subject, ...]]:
        """Returns each way to take the token's names. `is_job` is what its place in the sentence suggests."""

        def rank(match: Match) -> tuple[object, ...]:
            subject, dataset = match.subject, match.subject.dataset
            of_asset = bool(subject.column and dataset and (dataset.kind in Dataset.ASSETS or dataset.arn))
            usual = 0 if subject.job else 1 if bool(subject.column) != (clause.ask is Ask.CALCULATE) else 2
            in_context = bool(dataset and dataset == self._context.dataset)
            return is_job in (None, bool(subject.job)), not of_asset, match.closeness, usual, in_context

        options = [_best(name, rank) for name in token.names] if token else []
        ways = itertools.islice(itertools.product(*options), 10 * MOST_CHOICES)
        return [tuple(dict.fromkeys(way)) for way in ways]


def _of_columns(parse: Parse, clause: Clause) -> bool:
    return parse.kinds == [Kind.COLUMN] or bool(clause.source and clause.source.by_column)


def _best(name: Name, rank: Callable[[Match], tuple[object, ...]]) -> list[Subject]:
    best = max(map(rank, name.matches))
    found = {match.subject for match in name.matches if rank(match) == best}
    return sorted(found, key=lambda subject: (str(subject), subject.place))


def _merged(by_clause: list[list[Plan]]) -> list[Plan] | None:
    """Returns the plans that all the clauses ask for together, or None if they ask different things."""
    if len({len(plans) for plans in by_clause}) > 1:
        return None
    merged = []
    for plans in zip(*by_clause, strict=True):
        intents = frozenset(plan.intent for plan in plans)
        intent = next(iter(intents)) if len(intents) == 1 else _TOGETHER.get(intents)
        if not intent or len({(plan.subjects, plan.target, plan.tag) for plan in plans}) > 1:
            return None
        plan = next((plan for plan in plans if plan.intent is intent), plans[0])
        merged.append(replace(plan, intent=intent))
    return merged


def _choice(reason: str, plans: list[Plan]) -> NoPlan:
    plans = [plan for plan in dict.fromkeys(plans) if not plan.fault()]
    more = f" These are {MOST_CHOICES} of them: name the dataset to narrow it." if len(plans) > MOST_CHOICES else ""
    return NoPlan(Outcome.AMBIGUOUS, reason + more, plans[:MOST_CHOICES])
