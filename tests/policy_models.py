"""Small models whose policies can be worked out by hand, and dense references for random ones."""

import numpy as np

import ssplan

# Climbing costs 1 and falls for good 4 times in 10. Calling for the ladder costs 5, and using it 1.
CLIMBER = """(define (domain d) (:predicates (up) (down) (hurt) (ladder) (waved)) (:functions (total-cost))
  (:action climb :precondition (up)
    :effect (and (increase (total-cost) 1) (not (up)) (probabilistic 0.6 (down) 0.4 (hurt))))
  (:action call :precondition (and (up) (not (ladder))) :effect (and (increase (total-cost) 5) (ladder)))
  (:action descend :precondition (and (up) (ladder))
    :effect (and (increase (total-cost) 1) (not (up)) (down)))
  (:action wave :precondition (up) :effect (and (increase (total-cost) 2) (waved))))
(define (problem p) (:domain d) (:init (up)) (:goal (down)) (:metric minimize (total-cost)))"""


class Corridor(ssplan.Model):
    """Walking always moves on. Running costs half as much, and moves on with the chance `grip`."""

    def __init__(self, length=3, grip=0.8, name=int):
        self.length, self.grip, self.name = length, grip, name
        self.places = {name(at): at for at in range(length + 1)}

    def initial_state(self):
        return self.name(0)

    def is_goal(self, state):
        return state == self.name(self.length)

    def actions(self, state):
        return ["walk", "run"]

    def cost(self, state, action):
        return 2.0 if action == "walk" else 1.0

    def outcomes(self, state, action):
        chance = 1.0 if action == "walk" else self.grip
        return [(self.name(self.places[state] + 1), chance), (state, 1 - chance)]


def random_model(seed, states=7, actions=3):
    """Transitions and costs. The last state is the goal, and every action may lead there."""
    generator = np.random.default_rng(seed)
    transitions = generator.random((actions, states, states)) * (
        generator.random((actions, states, states)) < 0.4
    )
    transitions[:, :, -1] += 0.05
    transitions[:, -1, :-1] = 0
    costs = generator.random((states, actions)) * 3
    costs[-1] = 0
    return transitions / transitions.sum(axis=2, keepdims=True), costs


def dense_values(transitions, figures, chances, give_up=0.0, discount=1.0, horizon=None):
    """Each non-goal state's total under `chances[state, action]`, whose rows lack the chance of giving up."""
    chances = chances[:-1]
    step = (chances * figures[:-1]).sum(axis=1) + (1 - chances.sum(axis=1)) * give_up
    onward = discount * np.einsum("sa,ast->st", chances, transitions[:, :-1, :-1])
    if horizon is None:
        return np.linalg.solve(np.eye(len(step)) - onward, step)
    values = np.full(len(step), give_up)
    for _ in range(horizon):
        values = step + onward @ values
    return values
