"""Solves one property of a JANI model with Storm, and prints its value. It needs stormpy.

Usage: storm_peer.py ENGINE FILE PROPERTY [CONSTANTS]
"""

import sys

import stormpy  # type: ignore[import-not-found]


def main(engine: str, path: str, name: str, constants: str = "") -> None:
    model, properties = stormpy.parse_jani_model(path, property_filter=[name])
    if constants:
        model, properties = stormpy.instantiate_constants(model, constants, properties)
    environment = stormpy.environments.sound()
    diagrams = environment.dd().sylvan()
    diagrams.number_of_threads, diagrams.maximal_memory = 1, 4096
    if engine == "sparse":
        built = stormpy.build_model(model, properties)
    else:
        built = stormpy.build_symbolic_model(model, properties, environment=environment)
    if engine == "dd-to-sparse+bisim":
        sparse = stormpy.transformations.QuotientFormat.SPARSE
        built = stormpy.transformations.perform_bisimulation(built, properties, quotient_format=sparse)
    result = stormpy.model_checking(
        built,
        properties[0],
        only_initial_states=True,
        engine=stormpy.Engine.HYBRID if engine == "hybrid" else stormpy.Engine.SPARSE,
        environment=environment,
    )
    print(float(stormpy.filter_initial_states(result, built).get_max()))


if __name__ == "__main__":
    main(*sys.argv[1:])
