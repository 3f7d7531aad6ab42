"""Lists the words that a question may use, by their role. A word that is neither here nor a name blocks the answer.

A word belongs under FILLER only if no answer could depend on it. Brackets hold alternatives, and `~` marks a verb
that may take any of its forms.
"""

import itertools
import re
from collections.abc import Iterator
from typing import NamedTuple

from lineage.assistant.questions.plans import Kind

_KINDS = {
    Kind.JOB: "job, script, pipeline, etl, etl (job|script|process|pipeline), process, task, "
    "spark job, code, program, workflow, etl job",
    Kind.DATASET: "table, dataset, data set, data store, view, tbl",
    Kind.COLUMN: "column, field, attribute, col, data (element|field|attribute|item)",
    Kind.PATH: "path, bucket, folder, file, export, prefix, extract",
    Kind.ASSET: "asset, (data|business|bi) asset",
    Kind.DASHBOARD: "dashboard, bi dashboard, dash",
    Kind.METRIC: "metric, kpi",
    Kind.MODEL: "model, (ml|machine learning|ai) model",
    Kind.REPORT: "report, bi report",
    Kind.EXIT: "(external|outside|third party) (system|destination|place|location), third party",
}
_WORDS = {
    # The frame of a question
    "WHAT": "what, which, wat, wht, wot, whatever",
    "WHO": "who, whom, (which|what) (team|teams|person|people)",
    "WHERE": "where, wherever, everywhere, anywhere, somewhere, how far, whereabouts, (what|which|every|any) place, "
    "places, locations, location",
    "HOW": "how, in what way, by (what|which) (route|path), to what extent, in (which|what) manner, in which way",
    "ANY": "anything, everything, something, anyone, anybody, everyone, everybody, things, stuff, ones, systems, thing",
    "COUNT": "how many, (number|count) of, count, total number of",
    "ASK": "~tell, ~give, ~find, ~find out, list, name, identify, display, enumerate, see, ~check, confirm, verify, "
    "know, ~wonder, curious, ~ask, ~want, would (like|love), like to, (i|we) (need|require), ~need to "
    "(know|see|find|understand|check|confirm|verify), understand, help, ~figure out, remind, ~try to, ~look "
    "(at|into|for|up), ~audit, ~investigate, ~debug, ~review, ~work on, ~document, interested in, ~dig up, ~pull up, "
    "any idea, idea, let me know, point me (to|at), get me, print, summarise, summarize, (do|does) (anyone|anybody) "
    "know, (do|can) not (know|remember|recall|tell|work out|figure out|find), not sure, no idea, prove, demonstrate, "
    "map out, (need|needed) (a|the) list of, ~get asked, ~chase, ~research, ~explore, ~study, ~prepare, ~hope, provide"
    " (a|me|us|me with|us with), provide the, (produce|generate|make|create|compile|pull|put together|send me|get) a "
    "(list|full list|complete list) of, send me, ~sign off on, ~clean up, ~tidy up, state, describe, outline, "
    "establish, clarify, ~learn, ~dig into, ~make sure, gimme, lemme (see|know), wanna (know|see), need to know, "
    "specify, indicate, furnish, supply (a|the|me), detail, advise, disclose, itemise, itemize, set out, report on, "
    "(i|we) (request|would appreciate), (i|we) have no idea, (need|want) a list of, produce (a|an|the) "
    "(inventory|register|summary) of, (inventory|register) of, (determine|assess|evaluate) (whether|if), assess, "
    "evaluate, attest, provide (evidence|proof), provide evidence (as to|of|that), provide an inventory of, ~search, "
    "~seek",
    "SHOW": "~show",
    "EXPLAIN": "explain, (walk|talk|take) (me|us) through, break down",
    "ME": "i, me, we, us, someone, somebody, people, the (company|business|organisation|organization)",
    "YOU": "you, u",
    "BE": "is, are, was, were, be, been, being, am, r, ~sit, ~lie, ~live, ~exist, ~become",
    "DO": "do, does, did, doing",
    "HAVE": "have, has, had, having",
    "WILL": "will, would, might, going to, gonna, about to, should, shall, must, ~(need|have) to",
    "CAN": "can, could, may, able to",
    "GET": "~get",
    "IF": "if, when, whenever, once, suppose, supposing, assuming, assume, imagine, say, let us say, lets say, in "
    "case, in the event (of|that), before, after, ~plan (to|on), ~think (of|about), considering, ~intend to, ~propose "
    "to, (on|at) (what|which) (date|day|time), ~propose",
    "WHETHER": "whether, is it (true|the case|correct|right) that, am i right that",
    "DET": "a, an, our, any, some, all, every, each, all of, any of, each of, either, either of, your",
    "MY": "my",
    "THE": "the, teh, da",
    "THIS": "this, the same, same",
    "THAT": "that",
    "IT": "it",
    "ITS": "its, their, his, her",
    "THEM": "they, them, these, those",
    "POSSESSIVE": "'s",
    "IN": "in, inside, within, on, at, under, upon, across",
    "OF": "of",
    "FROM": "from, out of, off, off of, frm, on top of",
    "TO": "to, into, onto, towards, through to, as far as, over to",
    "BY": "by",
    "FOR": "for, for the purposes of, applied to (produce|derive|calculate|compute|obtain|create), applied to, "
    "applied in (producing|deriving|calculating)",
    "WITH": "with",
    "ABOUT": "about, regarding, re, around, concerning, as regards, same (for|with), (do|and) the same (for|with), "
    "same (question|thing) for, (what|how) about, bout, (how|what) bout, (in respect|in relation|with respect|with "
    "regard|pertaining|relating) (of|to), do likewise for, likewise for",
    "AS": "as",
    "BETWEEN": "between",
    "AND": "and, or, &, +, plus, as well as, along with, together with, /",
    "ARROW": "->, -->",
    "COMMA": "(, )",
    "STOP": "., ?, !, ;, :, -, \u2013, \u2014, \u2026, but",
    "FILLER": "please, pls, plz, kindly, thanks, thank you, thx, ty, cheers, ta, hi, hey, hello, hiya, yo, "
    "(hi|hey|hello) (there|team|all|folks), good (morning|afternoon), morning, ok, okay, so, well, um, hmm, sorry, "
    "btw, fyi, actually, exactly, really, precisely, specifically, basically, currently, presently, now, right now, at"
    " (the moment|present|all), these days, still, even, ever, also, too, then, again, else, there, here, anyway, "
    "quick, quickly, (quick|silly|dumb|one|a|another|stupid|simple) question, question, quick one, exact, actual, "
    "current, potentially, possibly, potential, possible, likely, somehow, in any way, or not, on earth, the heck, the"
    " hell, out of (curiosity|interest), for (me|us), list of, names of, (overview|summary|rundown) of, called, named,"
    " known, confirmed, if (any|anything|so|possible), asap, headwater, in (the|our) (estate|lake|data "
    "lake|warehouse|graph|platform), through the (warehouse|lake|estate|pipeline|pipelines), along the way, on the "
    "way, anymore, any more, already, briefly, in plain (english|words), step by step, go ahead and, suddenly, "
    "accidentally, yes or no, properly, successfully, (by|before) (eod|end of day|noon), when you (get a "
    "chance|can|have a moment), if you (can|could), any chance, in (general|practice|short), is all, out there, by any"
    " chance, by the way, one more thing, first of all, real quick, mate, dear, sir, lol, ugh, oh, right, alright, "
    "great, cool, apologies, literally, truly, definitely, usually, normally, typically, regularly, sure, in some way,"
    " in (lineage|headwater), in the lineage graph, (kind|kinds|sort|sorts) of, to the best of your knowledge, as far "
    "as (we|you) know, (evidence|proof) (of|that|for), details (of|on), info on, sorry to (bother|trouble|bug) you, "
    "hope you are well, if you do not mind, thanks in advance, many thanks, much appreciated, uh, uhh, er, erm, hm, "
    "hmmm, ah, wait, nice, yeah, yep, yikes, oops, argh, haha, omg, dude, man, hang on, rn, tho, though, tbh, new "
    "here, afterwards, after that, from there, from here, (every|each) (night|day|morning|hour), nightly, daily, sort "
    "of, kinda, roughly, honestly, anyhow, got it, makes sense, perfect, good, (is|are) (right|ready|correct), can "
    "(run|start|be built), would you mind, i would be grateful if, (it|this) would help, for "
    "(reference|completeness|the avoidance of doubt|my records|our records), on record, recorded, registered, "
    "designated, assigned, nominated, documented, relevant, respective, applicable, associated, following, entitled, "
    "titled, present in the estate, (across|within|throughout) (the|our) "
    "(estate|platform|organisation|organization|data lake|lake|data estate), subsequently, thereafter, in turn, "
    "further to, formally, officially, accordingly, additionally, furthermore, finally please, likewise, at this time,"
    " at any (point|stage), in any (manner|capacity), if applicable, where applicable, or no, (evidence|proof) as to, "
    "as to, (chain|set) of, an inventory of, scope of, if at all, (for|to) work, thanks you, it is possible that, is "
    "it possible that, (restricting|limiting) the answer",
    "PEOPLE": "boss, manager, auditor, auditors, colleague, team, finance, legal, security, marketing, analyst, "
    "analysts, dpo, cfo, cto, regulator, steward, engineer, stakeholder, management, lead, guys, folks, "
    "(crm|upstream|source|platform|data|bi|audit|compliance|privacy|security|finance) (team|folks|people), examiner, "
    "supervisor",
    "PURPOSE": "compliance, privacy, gdpr, ccpa, sox, dpia, dsar, ticket, migration, cleanup, refactor, notes, "
    "documentation, docs, purposes, reasons, context, background, record, request, incident, meeting, annual, "
    "quarterly, internal, upcoming, data protection, sanity check, governance, heads up, urgent, onboarding, because, "
    "holiday, vacation, inspection, investigation, attestation, (audit|review) (file|working papers|purposes), "
    "(subject access|erasure) request, article 30, ropa, regulatory, external audit, year end, change request, article"
    " 30 register",
    "SEEM": "~(look|seem|feel) (wrong|off|odd|weird|strange|funny|low|high|bad|broken|stale|suspicious|fishy), ~seem,"
    " looks, looked, (is|are) (off|odd|weird|strange|confusing), confused, worried, concerned, puzzled, nervous, "
    "(am|bit|little|totally) lost",
    # Limits
    "DIRECT": "direct, directly, immediate, immediately, straight, next, (one|1|first|single) (hop|step|level), "
    "(one|1) (hop|step|level) away",
    "DEEP": "indirectly, (directly|direct) (or|and) (indirectly|indirect|not|otherwise), transitive, transitively, "
    "ultimately, ultimate, eventually, originally, original, finally, final, all the way, in the end, recursively, "
    "further, in the first place, at any depth, in total, overall, altogether, direct or indirect, in whole or in part",
    "FULL": "full, whole, entire, complete, end to end, completely, entirely",
    "ONLY": "only, just, solely, exclusively",
    "BOTH": "both",
    "NOT": "not, no, never, none, nothing, nobody, neither, nor, non, unused, unread, unaffected, untagged, unowned, "
    "independent, free of, free from",
    "EXCEPT": "except, excluding, exclude, without, besides, other than, apart from, aside from, ignoring, ignore, "
    "skip, skipping, omit, omitting, leave out, leaving out, minus, unless, instead, rather than, other, outside",
    "LIMIT": "most, least, fewest, more, fewer, less, than, top, first, last, latest, oldest, newest, biggest, "
    "largest, twice, two, three, hops, via, through, indirect, prod, production, dev, staging, test, sandbox, mean, "
    "care, focus, limit, restrict, pending, unreviewed, rejected, previously, formerly, used to be, as of, ago, until",
    "WHY": "why, how come, how (often|long|much|big|large|old|fresh), what time, how (do|can|should|would) i, how to",
    "SINCE": "since",
    "FUTURE": "tomorrow, tonight, overnight, soon, later, next (week|month|sprint|quarter|release), for (a|one|the) "
    "(day|week|night|while|weekend), (before|by) (monday|tuesday|wednesday|thursday|friday), for a (couple|few|couple "
    "of) (days|hours|weeks), for a bit, this (weekend|afternoon|evening), next "
    "(monday|tuesday|wednesday|thursday|friday)",
    # What a name is said to be
    "DATA": "data, information, info, contents, content, figures, details, datas",
    "ROWS": "rows, records",
    "VALUE": "value, values, number, numbers, figure, address, addresses, measure, flag",
    "AREA": "database, db, schema, layer, zone, account, aws account, region, system",
    "TYPE": "type, data type, datatype, format, precision, name of, schema of",
    "TYPENAME": "string, int, integer, bigint, decimal, float, double, varchar, text, boolean, "
    "timestamp, nullable, cents",
    "TAGS": "tags, tag, labels, classification, classifications, sensitivity",
    # Verbs. Data goes from the subject to the object of FEED, WRITE and AFFECT, and the other way for the others.
    "FEED": "~feed, ~flow, ~go, ~reach, ~end up, ~wind up, ~land, ~propagate, ~spread, ~travel, ~contribute, ~supply,"
    " ~power, ~drive, ~lead to, ~make it, ~(make|find) (its|their) way, ~arrive, ~show up, ~turn up, ~appear, "
    "~surface, ~leak, ~underlie, ~underpin, behind, ~determine, ~make up, ~provide, ~trickle, ~carry (over|through), "
    "headed, ~pipe, ~funnel, ~factor into, ~play into, ~get (into|as far as), ~cascade, ~flow through, ~pass through, "
    "~go through, ~feed through, ~decide, ~control, ~dictate, (have|has|need|needs|must) to "
    "(finish|run|complete|succeed|be loaded|be built) before, must (finish|run|complete) before, ~enter, ~serve, "
    "~input (to|into), ~give rise to",
    "SEND": "~send, ~copy, ~push, exported, exporting, ~ship, ~pass, ~deliver, ~replicate, ~share, ~move, ~sync, "
    "~transfer, ~transmit, ~distribute, ~forward to, disclosed, propagated, ~hand (over|off)",
    "LEAVE": "~(leave|exit) (the|our) (estate|lake|data lake|platform|company|organisation|organization|warehouse), "
    "~go outside, (sent|shared|exported) (externally|outside)",
    "DERIVE": "~come, ~originate, ~stem, ~descend, ~inherit, sourced, based, ~trace back to, ~draw, ~receive, "
    "trained, ~train on, obtained, ~obtain, extracted, taken from",
    "DEPEND": "~depend, ~rely, dependent, reliant, ~need, ~require, ~hang off, ~wait (for|on), ~have a dependency, "
    "~sit on, ~sit on top of, ~rest on, ~build on top of, ~hinge on",
    "READ": "~read, ~use, ~consume, ~query, ~reference, ~refer to, ~select, ~pull, ~pull in, ~take, ~take in, "
    "~ingest, ~access, ~fetch, ~scan, ~pick up, ~import, ~make use of, in use, ~look up from, ~tap, ~grab, ~join, "
    "~leverage, ~utilise, ~utilize, ~point (at|to), ~subscribe to, ~draw on, ~lean on, ~retrieve, ~read in",
    "WRITE": "~write, ~write out, ~produce, ~populate, ~load, ~build, ~create, ~update, ~fill, ~fill in, ~generate, "
    "~refresh, ~insert, ~make, ~emit, ~materialise, ~materialize, ~overwrite, ~append, ~save, ~put, ~publish, ~set, "
    "~assemble, ~construct, ~put together, ~spit out, outputting, ~rebuild, ~dump, ~hydrate, ~upsert, ~merge into",
    "CALCULATE": "~calculate, ~compute, ~derive, ~define, ~work out, ~come up with, calc, transformed, aggregated",
    "AFFECT": "~affect, impacted, impacting, ~influence, ~hit, ~hurt, ~disrupt, ~take down, ~knock out",
    "TOUCH": "~touch, ~handle, processing, processed",
    "HOLD": "~contain, ~hold, ~carry, ~store, ~keep, ~include, ~expose, present, found, located, ~reside, ~retain, "
    "~comprise, ~bear, collected, captured",
    "TAGGED": "tagged, marked, labelled, labeled, classified, flagged, considered, (count|counts) as",
    "OWN": "~own, ~look after, ~maintain, ~manage, (responsible|accountable) for, in charge of, on the hook for, "
    "~oversee, (responsibility|accountability) for, ~have ownership of",
    "BELONG": "~belong to, whose, whose (baby|responsibility|problem)",
    "CONTACT": "~(talk|speak|go|reach out) to about, ~(talk|speak|reach out) (to|with), ~contact, ~ping, ~call, ~bug,"
    " ~pester, ~chat (to|with), ~escalate to",
    "WARN": "~warn, ~notify, ~inform, ~alert, told, give a heads up, ~need a heads up",
    # A change, and what follows from it
    "ALTER": "~drop, ~remove, ~delete, ~deprecate, ~retire, ~truncate, ~get rid of, ~kill, ~decommission, ~sunset, "
    "~disable, ~pause, ~(turn|switch) off, ~shut (down|off), ~nuke, ~axe, ~ditch, ~scrap, ~lose, ~wipe, ~purge, "
    "~archive, ~mask, ~hash, ~null out, ~stop (populating|loading|writing|collecting|running|producing|sending), "
    "removal, deletion, ~take (away|out), ~mess with, ~rip out, ~bin, ~unschedule, ~withdraw, ~discontinue, ~suspend, "
    "~cut, ~yank, ~tinker with, ~fiddle with, withdrawal, retirement, deprecation",
    "CHANGE": "~change, ~modify, ~alter, ~rename, ~retype, ~convert, ~cast, ~edit, ~widen, ~migrate, ~switch, ~tweak,"
    " ~rewrite, ~restructure, modification, modifications, schema (change|changes), ~amend, ~revise, ~refactor, "
    "amendment, amendments, alteration, alterations",
    "FAIL": "~go (down|away|missing|wrong|bad), ~disappear, ~vanish, ~crash, ~die, ~stop, ~stop (updating|arriving), "
    "(do|does|did|will) not (run|finish|load|arrive|complete|exist|refresh|update), (is|are|was|were) not "
    "(run|loaded|available|refreshed|updated|there), no longer (exists|existed|runs|ran), late, delayed, missing, "
    "gone, empty, unavailable, corrupt, corrupted, wrong, bad, incorrect, null, failure, outage, skipped, ~error, "
    "~error out, ~time out, ~fail to (run|load), ~run late, (is|was|are|were) down, ~have (bad|wrong) (data|values), "
    "~stall, ~hang, ~abort, ~bomb, ~fail overnight, ~stop (being|getting) (updated|loaded|refreshed|populated), ~go "
    "offline, offline, ~miss (a|its) run, (is|are|was|were) broken, failures, outages, ~fail to "
    "(complete|finish|execute), ~become unavailable, ~fall behind, interrupted, interruption, unavailability, borked, "
    "dead",
    "BREAK": "~break, ~fail, ~fall over, ~stop working, ~blow up, at risk, stale, ~go stale, out of date, ~suffer, "
    "~notice, blocked, in trouble, ~need (updating|fixing|changing), ~need to (change|be updated|update|fix), "
    "(rerun|re run), ~complain, cares, ~go (red|blank|dark), ~be (stuck|held up), held up, stuck, missing data, ~lose "
    "data, (i|we) (need|have) to (update|change|fix|rerun|re run), ~(watch|look) out for, ~worry about, be "
    "(worried|aware|careful) (about|of), ~scream, ~yell, ~shout, ~moan, (do|should|will) (we|i) (care|worry), (i|we) "
    "should (know|worry) about, (i|we) (need|have) to know about, ~need "
    "(retesting|testing|rerunning|rebuilding|attention|checking), ~be (upset|unhappy|angry), ~cease to "
    "(work|function), compromised, invalidated, ~go bang, ~explode",
    "HAPPEN": "~happen",
    "SAFE": "safe, safely, (ok|okay|fine|alright) (to|if), risky, dangerous, without breaking, get away with",
    "IMPACT": "impact, impacts, blast radius, effect, effects, consequence, consequences, fallout, knock on, ripple, "
    "risk, risks, damage, implications, ramifications, repercussions, trouble, breakage, problems, problem, harm, "
    "concerns, issues, danger, downside, (impact|risk) (analysis|assessment), how (bad|serious|big a deal) (is|would) "
    "(it|that|this), how (screwed|bad) are we, exposure, (business|operational) impact",
    # Nouns that ask for something
    "UP": "upstream, up stream, back, backwards, backward, where from",
    "DOWN": "downstream, down stream, forward, forwards, onward, onwards, down the (line|chain|road), where to, down",
    "SOURCES": "source, sources, origin, origins, input, inputs, provenance, parent, parents, ancestor, ancestors, "
    "ancestry, root, roots, upstreams, feeders, ingredients, prerequisites, predecessors, src, (source|sources) of "
    "truth, source (system|systems), system of record, underlying, raw (inputs|ingredients), root (source|sources), "
    "training (data|set|inputs), systems of record",
    "OUTPUTS": "output, outputs, target, targets, destination, destinations, child, children, descendant, "
    "descendants, dependents, dependants, downstreams, sinks, sink, successors, derivatives, end (points|users), "
    "endpoints, recipients, recipient systems, onward (use|uses)",
    "READERS": "reader, readers, consumer, consumers, users, usage, usages",
    "WRITERS": "writer, writers, producer, producers, loader",
    "FORMULA": "formula, formulas, formulae, calculation, calculations, logic, business logic, definition, "
    "expression, derivation, transformation, transformations, transform, arithmetic, maths, math, computation, sql, "
    "recipe, (derivation|calculation|transformation) (logic|rule|rules|method), methodology, business (rule|rules), "
    "equation, calcul",
    "OPERATION": "hashed, masked, encrypted, tokenised, tokenized, anonymised, pseudonymised, "
    "rounded, summed, averaged, "
    "sum, average, distinct, hash, plain text, plaintext",
    "LINEAGE": "lineage, ~trace, ~track, dependencies, dependency, deps, (lineage|dependency) (graph|tree|chain), "
    "data (flow|flows), audit trail",
    "ROUTE": "route, chain, journey, trail, way, ~follow",
    "LINK": "link, links, connection, relationship, connected, linked, related",
    "OWNER": "owner, owners, ownership, (data|business|technical) owner, maintainer, maintainers, point of contact, "
    "contact person, poc, custodian, stewards, data steward, owning team, (best|right) person, sme, "
    "(accountable|responsible) (owner|party|person|team), owner of record, the responsible, responsible of, "
    "(party|person) (accountable|responsible), proprietor",
    "NEWS": "new, different, diff, difference, differences, history, changelog, change log, catch me up, added, "
    "recent, (latest|most recent) (changes|change), (change|modification) history",
    "RUNS": "runs, run, ran, (last|latest|recent|most recent) (run|runs), last ran, (run|ran) last, run "
    "(history|status), last (execute|executed), executions, (last|latest) execution, ~run "
    "(ok|okay|fine|successfully|properly), succeed, succeeded, (run|execution) (history|record|records|log), (is|was) "
    "executed",
    "GAPS": "gap, gaps, (open|lineage|unresolved|open lineage|outstanding) (gap|gaps), blind spots, unknowns, "
    "limitations",
    "EDGES": "edge, edges",
}
_IRREGULAR = {
    "be": "was been", "become": "became become", "blow": "blew blown", "break": "broke broken", "build": "built",
    "cast": "cast", "come": "came come", "dig": "dug", "draw": "drew drawn", "drive": "drove driven",
    "fall": "fell fallen", "feed": "fed", "find": "found", "get": "got gotten", "give": "gave given", "go": "went gone",
    "hang": "hung", "have": "had", "hit": "hit", "hold": "held", "hurt": "hurt", "keep": "kept", "lead": "led",
    "leave": "left", "lose": "lost", "make": "made", "overwrite": "overwrote overwritten", "put": "put", "read": "read",
    "rebuild": "rebuilt", "rewrite": "rewrote rewritten", "run": "ran run", "send": "sent", "set": "set",
    "show": "showed shown", "shut": "shut", "sit": "sat", "speak": "spoke spoken", "spit": "spat", "spread": "spread",
    "take": "took taken", "tell": "told", "think": "thought", "wind": "wound", "write": "wrote written",
}  # fmt: skip
_PARTICIPLES = {"sourced", "impacted", "exported", "transformed", "aggregated", "in use", "processed", "trained"}
_WITH_PASSIVE = {"FEED", "SEND", "DERIVE", "DEPEND", "READ", "WRITE", "CALCULATE", "AFFECT", "TOUCH"}


class Entry(NamedTuple):
    role: str
    participle: bool


def _phrases(listed: str) -> Iterator[tuple[str, bool]]:
    """Yields each form of each phrase, and whether it is a past participle."""
    for entry in listed.split(", "):
        parts = re.split(r"\(([^()]*\|[^()]*)\)", entry)
        for chosen in itertools.product(*(part.split("|") for part in parts)):
            phrase = "".join(chosen)
            if not phrase.startswith("~"):
                yield phrase, phrase in _PARTICIPLES
                continue
            verb, space, rest = phrase[1:].partition(" ")
            present, past = _forms(verb)
            yield from ((f"{form}{space}{rest}", form in past) for form in (*present, *past))


def _forms(verb: str) -> tuple[list[str], list[str]]:
    stem = verb.removesuffix("e")
    stems = [stem, verb + verb[-1]] if re.search("[^aeiou][aeiou][^aeiouwxy]$", verb) else [stem]
    regular = [re.sub("(?<=[^aeiou])y$", "i", one) + "ed" for one in stems]  # learners also write "feeded"
    past = [*_IRREGULAR.get(verb, "").split(), *regular]
    return [verb, _with_s(verb), *(f"{one}ing" for one in stems)], past


def _with_s(word: str) -> str:
    return re.sub("(?<=[^aeiou])y$", "ie", re.sub("(s|sh|ch|x|o)$", r"\1e", word)) + "s"


_SINGULAR = {word: kind for kind, listed in _KINDS.items() for word, _ in _phrases(listed)}
KIND_OF = _SINGULAR | {_with_s(word): kind for word, kind in _SINGULAR.items()}
ROLES = (*_WORDS, "KIND", "KINDS")
# Where two roles list a word, the first has it.
ENTRIES = {
    phrase: Entry(role, participle and role in _WITH_PASSIVE)
    for role, listed in reversed(_WORDS.items())
    for phrase, participle in _phrases(listed)
} | {word: Entry("KIND" if word in _SINGULAR else "KINDS", False) for word in KIND_OF}
ENTRIES |= {",": Entry("COMMA", False), "found": Entry("HOLD", False)}
ENTRIES |= {"told": Entry("WARN", False), "gone": Entry("FAIL", False)}
LONGEST = max(len(phrase.split()) for phrase in ENTRIES)
_SPELLINGS = sorted({word for phrase in ENTRIES for word in phrase.split() if word.isalpha()})


def corrected(word: str) -> str:
    """Returns the known word of which this is a slip, or else the word itself.

    Only a long word may have a wrong letter, since a short one then is often another real word.
    """
    if word in ENTRIES or word in _SPELLINGS or len(word) < 3 or not word.isalpha():
        return word
    near = [known for known in _SPELLINGS if abs(len(known) - len(word)) < 2 and _is_slip(word, known)]
    roles = {ENTRIES[known].role for known in near if known in ENTRIES}
    return max(near, key=lambda known: (known in ENTRIES, len(known))) if near and len(roles) < 2 else word


def _is_slip(typed: str, known: str) -> bool:
    at = next((at for at, (one, other) in enumerate(zip(typed, known, strict=False)) if one != other), None)
    if at is None:
        return len(known) > 5 or typed == known + known[-1] or known in ("where", "which")
    swapped = typed[:at] + typed[at : at + 2][::-1] + typed[at + 2 :] == known
    if len(known) < 4:
        return swapped
    if swapped or (sorted(typed) == sorted(known) and len(known) > 4 and at > 1):
        return True
    missed = typed[at:] == known[at + 1 :]
    extra = typed[at + 1 :] == known[at:] and (len(known) > 5 or typed[at] == typed[at - 1])
    return at > 0 and (missed or extra or (len(known) > 6 and typed[at + 1 :] == known[at + 1 :]))
