"""Cluster ids that last: carried along the flow, remembered behind moving objects, and handed on."""

from collections.abc import Sequence

import numpy as np

from .._support.jit import kernel
from ..superpixels.graph import Superpixels

_INHERITING = 0.25
"""A group may take a cluster's id if they share this much of the smaller one."""
_REVIVING = 0.33
"""A group may take an unused id back if this much of it had that id before."""
_REMEMBERED = 1000
"""Objects whose cluster ids are kept in case they are seen again."""


class Identities:
    """Each superpixel's cluster, and the one that it was in before it was covered or merged.

    Both are kept as slots: small numbers that index a list of ids. Slot 0 means none.
    """

    def __init__(self) -> None:
        self._next_id = 1
        self.restart()

    def restart(self) -> None:
        """Forget the scene. Its ids are not used again."""
        self.slots = self._former = np.zeros(0, np.int32)
        """int32 (K,). Superpixels may be moved from one visible slot to another."""
        self._ids = [0]
        self._slot_of_object: dict[int, int] = {}
        self._id_of_object: dict[int, int] = {}
        self._labels = np.zeros((0, 0), np.int32)
        self._hidden = np.zeros(0, np.bool_)

    @property
    def clusters(self) -> np.ndarray:
        """int32 (K,): each superpixel's cluster id."""
        return np.array(self._ids, np.int32).take(self.slots)

    def carry(self, superpixels: Superpixels, steps: np.ndarray, pan: np.ndarray, hidden: np.ndarray) -> None:
        """Bring the clusters to the next frame's superpixels. Moving things are on bool (K,) `hidden`.

        float32 (K, 2) `steps` lead back to the previous frame, and (2,) `pan` does so for what they hide.
        """
        slots, former = np.zeros((2, len(superpixels)), np.int32)
        if self._labels.shape == superpixels.labels.shape:
            before = self._labels, self.slots, self._former, self._hidden
            _look_back(superpixels.centre, steps, pan, hidden, *before, slots, former)
        self._labels, self.slots, self._former, self._hidden = superpixels.labels, slots, former, hidden

    def place_objects(self, owners: np.ndarray, object_ids: Sequence[int], areas: np.ndarray) -> None:
        """Make each moving object one cluster, and give what it has uncovered its former cluster back.

        (K,) `owners` holds 1 + the index in `object_ids`, or 0. An object that ends leaves a plain cluster.
        """
        known = self._slot_of_object = {
            key: self._slot_of_object[key] for key in object_ids if key in self._slot_of_object
        }
        if not object_ids:
            return
        for owner, key in enumerate(object_ids, 1):
            if key not in known and (inside := owners == owner).any():
                known[key] = self._claim(key, inside, areas)
        taken = np.zeros(len(self._ids), bool)
        taken[list(known.values())] = True
        np.copyto(self.slots, self._former, where=taken.take(self.slots) & (self._former > 0))
        np.copyto(
            self.slots,
            np.array([0, *(known.get(key, 0) for key in object_ids)], np.int32).take(owners),
            where=owners > 0,
        )

    def hand_on(
        self,
        groups: np.ndarray,
        areas: np.ndarray,
        kin: np.ndarray | None = None,
        cut: np.ndarray | None = None,
    ) -> None:
        """Make clusters of the int32 (K,) `groups`, 0..G-1. Covered superpixels stay, and have no `areas`.

        Each id goes to the group that holds most of its area; else a group takes back a former id, or gets
        a new one. Two groups that bool (G, G) `kin` marks share the older id that most of each has had.
        Two that `cut` marks only go on sharing the id that they have.
        """
        shape = int(groups.max()) + 1, len(self._ids)
        now, before = (
            np.bincount(groups * shape[1] + slots, areas, shape[0] * shape[1]).reshape(shape)
            for slots in (self.slots, self._former)
        )
        sizes = now.sum(axis=1, keepdims=True)
        chosen, holders = [0] * shape[0], dict.fromkeys([0, *self._slot_of_object.values()], -1)

        def may_share(group: int, slot: int, overlap: np.ndarray) -> bool:
            holder, marks = holders.get(slot, -1), (kin, cut) if overlap is now else (kin,)
            related = holder >= 0 and any(each is not None and each[group, holder] for each in marks)
            return related and 2 * overlap[group, slot] > sizes[group, 0]

        for overlap, least in (
            (now, _INHERITING * np.minimum(sizes, now.sum(axis=0))),
            (before, _REVIVING * sizes),
        ):
            cells = np.flatnonzero(overlap > least)
            for cell in cells[np.argsort(-overlap.take(cells), kind="stable")].tolist():
                group, slot = divmod(cell, shape[1])
                if not chosen[group] and (
                    holders.setdefault(slot, group) == group or may_share(group, slot, overlap)
                ):
                    chosen[group] = slot
        for group in np.flatnonzero(sizes).tolist():
            elder = int(before[group].argmax())
            if elder < chosen[group] and may_share(group, elder, before):
                chosen[group] = elder
            chosen[group] = chosen[group] or self._new_slot()
        self._replace(np.where(areas == 0, self.slots, np.array(chosen, np.int32).take(groups)))

    def _replace(self, slots: np.ndarray) -> None:
        """Remember what `slots` replace, rather a cluster that has gone than a living one, and renumber."""
        used = np.bincount(slots, minlength=len(self._ids)) > 0
        used[0] = True
        worthier = (slots != self.slots) & ~self._hidden & (used.take(self._former) | ~used.take(self.slots))
        former = np.where(worthier, self.slots, self._former)
        used[former] = used[list(self._slot_of_object.values())] = True
        numbers = np.cumsum(used, dtype=np.int32) - 1
        self.slots, self._former = numbers.take(slots), numbers.take(former)
        self._ids = [identity for identity, kept in zip(self._ids, used.tolist(), strict=True) if kept]
        self._slot_of_object = {key: int(numbers[slot]) for key, slot in self._slot_of_object.items()}

    def _claim(self, key: int, inside: np.ndarray, areas: np.ndarray) -> int:
        """An appearing object's slot: a free cluster that it mostly covers, its last, or a new one."""
        shared, whole = (np.bincount(self.slots, part, len(self._ids)) for part in (areas * inside, areas))
        shared[2 * shared <= whole] = shared[[0, *self._slot_of_object.values()]] = 0
        slot, last = int(shared.argmax()), self._id_of_object.pop(key, 0)
        if not slot and last:
            if last not in self._ids:
                self._ids.append(last)
            own = self._ids.index(last)
            slot = 0 if own in self._slot_of_object.values() or (self.slots[~inside] == own).any() else own
        slot = slot or self._new_slot()
        self._id_of_object[key] = self._ids[slot]
        if len(self._id_of_object) > _REMEMBERED:
            del self._id_of_object[next(iter(self._id_of_object))]
        return slot

    def _new_slot(self) -> int:
        self._ids.append(self._next_id)
        self._next_id = self._next_id % (2**31 - 1) + 1
        return len(self._ids) - 1


@kernel
def _look_back(
    centres: np.ndarray,
    steps: np.ndarray,
    pan: np.ndarray,
    hidden: np.ndarray,
    old_labels: np.ndarray,
    old_slots: np.ndarray,
    old_former: np.ndarray,
    old_hidden: np.ndarray,
    slots: np.ndarray,
    former: np.ndarray,
) -> None:
    h, w = old_labels.shape
    for k in range(len(centres)):
        x, y = centres[k, 0] + 0.5, centres[k, 1] + 0.5
        origin = old_labels[
            min(max(int(y + steps[k, 1]), 0), h - 1), min(max(int(x + steps[k, 0]), 0), w - 1)
        ]
        slots[k], former[k] = old_slots[origin], old_former[origin]
        if hidden[k] or old_hidden[origin]:
            origin = old_labels[min(max(int(y + pan[1]), 0), h - 1), min(max(int(x + pan[0]), 0), w - 1)]
            former[k] = old_former[origin] if old_hidden[origin] else old_slots[origin]
