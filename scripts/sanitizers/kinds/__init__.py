"""The kinds of mistake. Importing a module registers its kinds."""

from . import arithmetic, bounds, calls, formats, heap, library, lifetimes, linking, members, pointers, resources, unset
from .registry import KINDS, Kind
