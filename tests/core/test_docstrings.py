"""What a plugin's author reads first is documented."""

import ast
import inspect
from itertools import pairwise

import attrs

from ssplan.space import SearchSpace
from ssplan.task import GroundTask


def test_every_public_method_of_the_search_space():
    methods = {name: item for name, item in vars(SearchSpace).items() if callable(item) and name[0] != "_"}
    assert len(methods) > 20
    assert [name for name, item in methods.items() if not item.__doc__] == []


def test_every_field_of_the_ground_task():
    [definition] = ast.parse(inspect.getsource(GroundTask)).body
    documented = {
        field.target.id
        for field, below in pairwise(definition.body)
        if isinstance(field, ast.AnnAssign) and isinstance(below, ast.Expr)
    }
    assert [name for name in attrs.fields_dict(GroundTask) if name not in documented and name[0] != "_"] == []
