"""Custom calls whose targets are supplied when the code is loaded, and so stay in the program.

Normalisation leaves each on real, row-major tensors: a layout becomes transposes, and a complex
number a last dimension of two. Its attributes then say what the target is to see.
"""

from hloom.dialect.bindings import Operation

# Marks such a call. Once it is normalised: its target, its original type, the layout of each
# operand and result, and its other original attributes.
IMPORT = "hloom.import"
# Pairs (operand, result), flattened. The target finds the operand in the memory of the result.
IN_PLACE = "hloom.in_place"
# A target that needs no supplying. It fills its one result, of up to 256 bytes, with random bits.
ENTROPY = "hloom.entropy"


def is_import(op: Operation) -> bool:
    return op.name == "stablehlo.custom_call" and IMPORT in op.attributes
