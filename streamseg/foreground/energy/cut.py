"""The smoothness terms of Eq. 5, and the minimum cut that labels one frame."""

import numpy as np

from ..._support.install import import_maxflow
from ...superpixels.graph import Superpixels
from .location import Links


def spatial_weights(superpixels: Superpixels) -> np.ndarray:
    """E_S: float (E,) costs of parting neighbours, high for near ones of like colour.

    Distances are in units of the superpixels' mean spacing, so the costs do not depend on the frame's size.
    """
    a, b = superpixels.edges.T
    spacing = (superpixels.labels.size / len(superpixels)) ** 0.5
    distance = np.sqrt(_squared_steps(superpixels.centre, a, superpixels.centre, b)) / spacing
    return _contrast_weights(
        _squared_steps(superpixels.bgr, a, superpixels.bgr, b), 1 / np.maximum(distance, 0.25)
    )


def temporal_pull(links: Links, colours: np.ndarray, previous: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    """E_T: float (K,), what background costs more than foreground, given the `previous` frame's colours.

    That frame's labels, `chosen`, are final, so each temporal edge is a cost on its current end alone.
    """
    weights = _contrast_weights(_squared_steps(colours, links.current, previous, links.previous), links.share)
    return links.total(np.where(chosen[links.previous], weights, -weights))


def minimum_cut(gain: np.ndarray, edges: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The bool (K,) labels that maximise the `gain` of the true ones less the `weights` of parted edges.

    A tie goes to false.
    """
    graph = import_maxflow().Graph[float](len(gain), len(edges))
    nodes = graph.add_grid_nodes(len(gain))
    graph.add_grid_tedges(nodes, np.maximum(-gain, 0), np.maximum(gain, 0))
    if len(edges):
        graph.add_edges(edges[:, 0], edges[:, 1], weights, weights)
    graph.maxflow()
    return graph.get_grid_segments(nodes)


def _squared_steps(first: np.ndarray, a: np.ndarray, second: np.ndarray, b: np.ndarray) -> np.ndarray:
    step = first.take(a, axis=0) - second.take(b, axis=0)
    return np.einsum("ij,ij->i", step, step)


def _contrast_weights(contrast: np.ndarray, inverse_depth: np.ndarray) -> np.ndarray:
    """FST's inverse depth * exp(-beta * contrast), where beta is half the inverse of their mean product."""
    usual = float((contrast * inverse_depth).sum()) / max(len(contrast), 1)
    return inverse_depth * np.exp(contrast * (-0.5 / max(usual, 1.0)))
