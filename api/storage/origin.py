"""What an executable remembers of its module, so that it can be pickled."""

from hloom.dialect import locks
from hloom.dialect.errors import CompileError, Error
from hloom.source import Source
from hloom.source.held import Held
from hloom.storage.recipe import Recipe, encode


class Origin:
    """`data` is the module that `recipe` goes with, or without a recipe the two as stored."""

    def __init__(self, data: Held, recipe: Recipe | None = None) -> None:
        # One attribute, so that another thread never sees one half changed.
        self._held = data, recipe

    def stored(self) -> bytes:
        """The stored form. It is made once, since Dask may pickle one executable many times."""
        held, recipe = self._held
        if recipe is None:
            return held.read()
        for name, source in recipe.plugins:
            if source is None:
                raise Error(
                    f"cannot pickle @{recipe.entry}: its plugin {name} was given as an object, "
                    "and only a file can travel; put the path of its file in plugins="
                )
        with locks.importing:
            from hloom.storage import artifact  # It imports passes.
        try:
            portable = artifact.serialize(Source(recipe.name, held), recipe.entry)
        except CompileError as error:
            message = f"cannot pickle @{recipe.entry}, which has no portable form: {error}"
            raise Error(message) from None
        data = encode(recipe, portable)
        self._held = Held(data), None
        return data
