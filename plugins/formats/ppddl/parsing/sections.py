"""Reads the sections of a domain and a problem into a `LiftedTask`."""

from pathlib import Path

from ssplan import log
from ssplan.errors import InputError, UsageError, suggestion
from ssplan.plugins.formats.ppddl._limits import Limits
from ssplan.plugins.formats.ppddl.parsing.files import domain_beside, read_file
from ssplan.plugins.formats.ppddl.parsing.formulas import FormulaReader, application, is_number, number
from ssplan.plugins.formats.ppddl.parsing.lifted_task import (
    EQUALITY,
    Atom,
    Formula,
    Junction,
    LiftedTask,
    Probabilistic,
    Schema,
)
from ssplan.plugins.formats.ppddl.parsing.syntax import (
    Document,
    Element,
    Group,
    Word,
    cite,
    error,
    expect_group,
    expect_word,
    operands,
    parse,
    unsupported,
)
from ssplan.plugins.formats.ppddl.parsing.vocabulary import ACCOUNTS, Vocabulary, unknown
from ssplan.source import Source

_CONVENTIONS = ("auto", "total-cost", "reward", "step-reward", "unit")
_SECTIONS = {
    "domain": (":requirements", ":types", ":constants", ":predicates", ":functions", ":action"),
    "problem": (":domain", ":requirements", ":objects", ":init", ":goal", ":goal-reward", ":metric"),
}
_UNSUPPORTED_SECTIONS = {
    ":derived": "derived predicates",
    ":axiom": "derived predicates",
    ":durative-action": "durative actions",
    ":process": "processes",
    ":event": "events",
    ":constraints": "trajectory constraints",
    ":horizon": "finite horizons",
}
_ACTION_KEYS = (":parameters", ":precondition", ":effect")
_METRICS_WITHOUT_COSTS = ("total-time", "goal-achieved", "goal-probability")


class _Definition:
    """A `(define (KIND NAME) SECTION ...)`."""

    def __init__(self, node: Element) -> None:
        self.node = expect_group(node, "(define ...)")
        if self.node.head != "define" or len(self.node) < 2:
            raise error(node, "expected (define (domain NAME) ...) or (define (problem NAME) ...).")
        title = expect_group(self.node[1], "(domain NAME) or (problem NAME)")
        if title.head not in _SECTIONS:
            raise error(title, "expected (domain NAME) or (problem NAME).")
        self.kind = title.head
        self.name = str(expect_word(operands(title, 1)[0], "a name"))
        self._sections: list[Group] = []
        for item in self.node[2:]:
            if is_number(item):  # A competition file has one.
                log.warning(cite(item, f"the stray number {item} is ignored."))
            elif item != []:
                self._sections.append(expect_group(item, "a section"))
        for section in self._sections:
            if section.head in _UNSUPPORTED_SECTIONS:
                raise unsupported(section, _UNSUPPORTED_SECTIONS[section.head])
            if section.head not in _SECTIONS[self.kind]:
                name = expect_word(section[0], "the name of a section")
                raise unknown(f"{self.kind} section", name, _SECTIONS[self.kind])

    def sections(self, name: str) -> list[Group]:
        return [section for section in self._sections if section.head == name]

    def section(self, name: str) -> Group | None:
        found = self.sections(name)
        if len(found) > 1:
            raise error(found[1], f"{name} is given twice.")
        return found[0] if found else None


def read_lifted_task(source: Source, limits: Limits) -> LiftedTask:
    if source.costs not in _CONVENTIONS:
        raise UsageError(f"unknown cost convention '{source.costs}'.{suggestion(source.costs, _CONVENTIONS)}")
    domain, problem = _find_definitions(source, limits)
    vocabulary = Vocabulary(source.monitor)
    for section in domain.sections(":types"):
        vocabulary.declare_types(section)
    for section in domain.sections(":constants") + problem.sections(":objects"):
        vocabulary.declare_objects(section)
    for section in domain.sections(":predicates"):
        vocabulary.declare_predicates(section)
    for section in domain.sections(":functions"):
        vocabulary.declare_functions(section)

    reader = FormulaReader(vocabulary, limits)
    schemas = _read_schemas(domain, reader)
    reader.terms_read.clear()
    init = _Init(reader, problem.sections(":init"))
    goal = _read_goal(problem, reader)
    vocabulary.check_undeclared_types(reader.terms_read)
    reader.warn_of_inexact_sums()
    return LiftedTask(
        name=problem.name,
        texts=(domain.node.document.text, problem.node.document.text),
        objects=list(vocabulary.objects),
        predicates=list(vocabulary.predicates),
        fluents=reader.changed_predicates,
        schemas=schemas,
        certain_atoms=init.atoms | {(EQUALITY, index, index) for index in vocabulary.objects.values()},
        initial_draws=init.draws,
        function_values=init.values,
        init_node=(problem.sections(":init") or [problem.node])[0],
        goal=goal,
        cost_convention=_choose_convention(problem, reader) if source.costs == "auto" else source.costs,
    )


def _find_definitions(source: Source, limits: Limits) -> tuple[_Definition, _Definition]:
    definitions = _load(source.problem, "<problem>", source, limits)
    problems = [definition for definition in definitions if definition.kind == "problem"]
    if not problems:
        raise error(definitions[0].node, "expected a problem, but this file holds only a domain.")
    if len(problems) > 1:
        raise error(problems[1].node, "this is a second problem; give each problem a file of its own.")
    problem = problems[0]

    if source.domain is not None and source.domain != source.problem:
        definitions = _load(source.domain, "<domain>", source, limits)
    elif len(definitions) == 1 and isinstance(source.problem, Path):
        beside = domain_beside(source.problem)
        if beside is None:
            raise InputError(
                f"{source.problem}: found no domain in the file, and no {source.problem.stem}-domain.pddl "
                "or domain.pddl beside it. Name the domain file before the problem file."
            )
        definitions = _load(beside, "<domain>", source, limits)
    domains = [definition for definition in definitions if definition.kind == "domain"]
    if not domains:
        raise error(definitions[0].node, "expected a domain, but found only a problem.")

    reference = problem.section(":domain")
    wanted = expect_word(operands(reference, 1)[0], "the name of a domain") if reference else None
    matching = [domain for domain in domains if domain.name == wanted] or domains
    if len(matching) > 1:
        raise error(matching[1].node, "this is a second domain, and the problem does not single one out.")
    if wanted is not None and matching[0].name != wanted:
        log.warning(cite(wanted, f"the problem names the domain '{wanted}', not '{matching[0].name}'."))
    return matching[0], problem


def _load(given: Path | str, label: str, source: Source, limits: Limits) -> list[_Definition]:
    if isinstance(given, Path):
        document = Document(str(given), read_file(given, limits))
        source.files_read.append(given)
    elif len(given) > limits.max_bytes:
        raise InputError(limits.refusal("max_bytes", f"{label}: the text has", "characters"))
    else:
        document = Document(label, given)
    return [_Definition(node) for node in parse(document, limits, source.monitor)]


def _read_schemas(domain: _Definition, reader: FormulaReader) -> list[Schema]:
    schemas: dict[tuple[str, int], Schema] = {}
    for section in domain.sections(":action"):
        schema = _read_schema(section, reader)
        # A policy could not tell their ground actions apart.
        if schemas.setdefault((schema.name, len(schema.parameters)), schema) is not schema:
            raise error(schema.node, f"the action '{schema.name}' is defined twice.")
    return list(schemas.values())


def _read_schema(section: Group, reader: FormulaReader) -> Schema:
    if len(section) < 2 or section[1] in _ACTION_KEYS:
        raise error(section, "the action has no name.")
    name = expect_word(section[1], "the name of an action")
    fields: dict[str, Element] = {}
    for index in range(2, len(section), 2):
        key = expect_word(section[index], ":parameters, :precondition or :effect")
        if key not in _ACTION_KEYS:
            raise unknown("part of an action", key, _ACTION_KEYS)
        if key in fields:
            raise error(key, f"{key} is given twice.")
        if index + 1 == len(section) or section[index + 1] in _ACTION_KEYS:
            raise error(key, f"nothing follows {key}.")
        fields[key] = section[index + 1]
    scope, parameters = reader.parameters(fields.get(":parameters"))
    precondition = reader.condition(fields.get(":precondition", Group()), scope)
    effect = reader.effect(fields.get(":effect", Group()), scope)
    return Schema(str(name), list(parameters.values()), precondition, effect, name)


class _Init:
    def __init__(self, reader: FormulaReader, sections: list[Group]) -> None:
        self._reader = reader
        self.atoms: set[Atom] = set()
        self.draws: list[Probabilistic] = []
        self.values: dict[Atom, float] = {}
        for section in sections:
            for item in section[1:]:
                self._read(item)

    def _read(self, node: Element) -> None:
        if isinstance(node, Group) and (not node or node.head == "and"):
            for part in node[1:]:
                self._read(part)
        elif isinstance(node, Group) and node.head == "=":
            self._read_value(node)
        elif isinstance(node, Group) and node.head == "probabilistic":
            self.draws.append(self._reader.probabilistic(node, self._read_branch))
        elif isinstance(node, Group) and node.head == "not":
            self._reader.literal(operands(node, 1)[0], {}, False)
        elif isinstance(node, Group) and node.head == "at" and isinstance(node[-1], Group):
            raise unsupported(node, "timed initial literals")
        else:
            literal = self._reader.literal(node, {}, True)
            self.atoms.add((literal.predicate, *literal.terms))

    def _read_value(self, node: Group) -> None:
        target, given = operands(node, 2)
        value = float(number(given))
        if application(target, "a function")[0] in ACCOUNTS:
            return
        function = self._reader.function(target, {})
        if self.values.setdefault((function.symbol, *function.terms), value) != value:
            raise error(node, "this function already has another value.")

    def _read_branch(self, node: Element) -> Formula:
        if isinstance(node, Word):
            return self._reader.change(node, {}, True)
        if not node or node.head == "and":
            return Junction(False, [self._read_branch(part) for part in node[1:]])
        if node.head == "probabilistic":
            return self._reader.probabilistic(node, self._read_branch)
        if node.head == "=":
            raise unsupported(node, "numeric state variables (here a function is left to chance)")
        if node.head == "not":
            self._reader.literal(operands(node, 1)[0], {}, False)
            return Junction(False, [])
        return self._reader.change(node, {}, True)


def _read_goal(problem: _Definition, reader: FormulaReader) -> Formula:
    section = problem.section(":goal")
    if section is None or len(section) == 1:
        raise error(section or problem.node, "the problem has no goal; add (:goal CONDITION).")
    scope, _ = reader.parameters(None)
    return reader.condition(operands(section, 1)[0], scope)


def _choose_convention(problem: _Definition, reader: FormulaReader) -> str:
    metric = _read_metric(problem)
    changes_reward = any(account == "reward" for _, account in reader.changes)
    if metric == "total-cost" and ("increase", "total-cost") in reader.changes:
        return "total-cost"
    if changes_reward:
        return "reward" if metric == "reward" else "step-reward"
    return "unit"


def _read_metric(problem: _Definition) -> str | None:
    section = problem.section(":metric")
    if section is None:
        return None
    first, expression = operands(section, 2)
    direction = expect_word(first, "minimize or maximize")
    if direction not in ("minimize", "maximize"):
        raise unknown("direction", direction, ("minimize", "maximize"))
    name, arguments = application(expression, "a function")
    if not arguments and (direction, name) in (("minimize", "total-cost"), ("maximize", "reward")):
        return name
    if name in _METRICS_WITHOUT_COSTS:
        return None
    if not arguments and name not in ACCOUNTS and suggestion(name[:100], ACCOUNTS):
        raise unknown("metric", name, ACCOUNTS)
    raise unsupported(
        section, "without --costs, metrics other than 'minimize total-cost' and 'maximize reward'"
    )
