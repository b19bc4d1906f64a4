"""Draws a small policy in Graphviz's DOT language."""

from ssplan.errors import UsageError
from ssplan.policy import Policy
from ssplan.policy._labels import state_parts

_ESCAPES = str.maketrans({"\\": "\\\\", '"': '\\"', "\n": "\\n", "\r": "", "&": "&amp;", "\0": ""})


def to_dot(policy: Policy, max_states: int) -> str:
    """A box for each state, with the policy's action, and an arrow for each outcome. All goals are one."""
    if len(policy) > max_states:
        raise UsageError(
            f"the policy has {len(policy):,} states, and at most {max_states:,} are drawn; "
            "raise max_states (--max-states) to draw it anyway"
        )
    ssp = policy.ssp
    parts = {state: state_parts(ssp, state) for state in policy.states.tolist()}
    shared = set.intersection(*map(set, parts.values())) if len(parts) > 1 and ssp.task else set()
    lines = ["digraph policy {", "  node [shape=box, style=rounded];", "  start [shape=point];"]
    if shared:
        lines.append(f"  label={_quoted('Throughout: ' + ' '.join(sorted(shared)))};")
    edges = _edges(policy, "start", list(zip(*ssp.initial_arrays(), strict=True)))
    for state, atoms in parts.items():
        step = policy.step(state)
        action = "give up" if step is None else ssp.action_label(step.action)
        label = _quoted("\n".join([*(atom for atom in atoms if atom not in shared), f"→ {action}"]))
        lines.append(f"  s{state} [label={label}{', color=firebrick' if step is None else ''}];")
        edges += _edges(policy, f"s{state}", step.outcomes if step else [])
    if any("-> goal" in edge for edge in edges):
        lines.append("  goal [shape=doublecircle, color=forestgreen];")
    return "\n".join([*lines, *edges, "}\n"])


def _edges(policy: Policy, source: str, outcomes: list[tuple[int, float]]) -> list[str]:
    chances: dict[str, float] = {}
    for successor, probability in outcomes:
        target = "goal" if policy.ssp.is_goal(successor) else f"s{successor}"
        chances[target] = chances.get(target, 0) + probability
    return [
        f"  {source} -> {target}" + (f' [label="{chance:.4g}"];' if len(chances) > 1 else ";")
        for target, chance in chances.items()
    ]


def _quoted(text: str) -> str:
    return f'"{text.translate(_ESCAPES)}"'
