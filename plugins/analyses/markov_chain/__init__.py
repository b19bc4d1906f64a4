"""A policy's runs as a Markov chain: exact expectations, and samples."""

from ssplan.hooks import hookimpl
from ssplan.plugin import Plugin
from ssplan.policy.analysis import Chain, Rules


def _build(rules: Rules, _options: None) -> Chain:
    from ssplan.plugins.analyses.markov_chain._chain import MarkovChain

    return MarkovChain(rules)


@hookimpl
def ssplan_plugins() -> list[Plugin]:
    summary = "A policy's values, goal probabilities and resources, and its simulation."
    return [Plugin("analysis", "markov-chain", _build, summary)]
