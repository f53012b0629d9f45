"""Gaussian-process preference learning, for any stimulus that is a point in a box. Needs only numpy and scipy."""

from faceserver.preference.learner import LEARNER_VERSION, MAX_ANSWERS, MAX_DIMS, PROTOCOLS, Learner, random_trials

__all__ = ["LEARNER_VERSION", "MAX_ANSWERS", "MAX_DIMS", "PROTOCOLS", "Learner", "random_trials"]
