"""The candidate of own-code.yaml."""

from sklearn.ensemble import VotingRegressor
from sklearn.linear_model import Ridge
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler


def build() -> Pipeline:
    """An unfitted estimator. It is given the features as a DataFrame."""
    blend = VotingRegressor([("linear", Ridge()), ("local", KNeighborsRegressor())])
    return Pipeline([("scale", StandardScaler()), ("blend", blend)])
