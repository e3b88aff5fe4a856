"""The Numba types of several records that act as one, and how their fields are read and written."""

import operator
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.imputils import lower_getattr_generic, lower_setattr_generic
from numba.core.typing.templates import (
    AbstractTemplate,
    AttributeTemplate,
    infer_getattr,
    infer_global,
)
from numba.extending import lower_builtin, models, register_model

from retro_env.jit.block_records import block_kind, shift_to_lane
from retro_env.jit.lane_types import INDEX, WORD, LanesType

POINTER = cgutils.voidptr_t


class ManyType(types.Type):
    """`member` is a record, or an array within one."""

    def __init__(self, member: Any, width: int) -> None:
        self.member, self.width = member, width
        super().__init__(f"{type(self).__name__}{width}({member})")

    @property
    def mangling_args(self) -> Any:
        return type(self).__name__, (self.member, self.width)

    def part(self, kind: Any) -> Any:
        """The type of a field or an item."""
        if not isinstance(kind, types.Record | types.NestedArray):
            return LanesType(self.width, kind)
        gathered = isinstance(self, BlockType) and not block_kind(kind)
        return (GatherType if gathered else type(self))(kind, self.width)


class BlockType(ManyType):
    """A whole block or one lane of it. Only active lanes take what is written."""


class GatherType(ManyType):
    """Ordinary records, each at its own address. They can only be read."""


class ColumnsType(ManyType):
    """Ordinary records of float32 fields, kept field by field on the stack."""


@register_model(BlockType)
class BlockModel(models.PrimitiveModel):
    """The address, and a word for each lane that is negative if it is active."""

    def __init__(self, manager: Any, kind: BlockType) -> None:
        super().__init__(
            manager, kind, ir.LiteralStructType([POINTER, ir.VectorType(WORD, kind.width)])
        )


@register_model(GatherType)
class GatherModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: GatherType) -> None:
        super().__init__(manager, kind, ir.ArrayType(POINTER, kind.width))


@register_model(ColumnsType)
class ColumnsModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: ColumnsType) -> None:
        super().__init__(manager, kind, POINTER)


def moved(builder: Any, pointer: Any, offset: Any) -> Any:
    offset = WORD(offset) if isinstance(offset, int) else offset
    return builder.gep(builder.bitcast(pointer, POINTER), [offset], inbounds=True)


def disguised(builder: Any, pointer: Any) -> Any:
    """The same pointer, at no cost, but LLVM no longer knows that."""
    nothing = ir.InlineAsm(ir.FunctionType(POINTER, [POINTER]), "", "=r,0")
    return builder.call(
        nothing, [builder.bitcast(pointer, POINTER)], attrs=("readnone", "nounwind")
    )


def active(builder: Any, block: Any) -> Any:
    words = builder.extract_value(block, 1)
    return builder.icmp_signed("<", words, words.type(None))


def _vector(builder: Any, pointer: Any, kind: LanesType) -> Any:
    stored = ir.VectorType(WORD, kind.width) if kind.item == types.boolean else kind.llvm
    return builder.bitcast(pointer, stored.as_pointer())


def _part(
    context: Any, builder: Any, kind: Any, value: Any, offsets: list[Any], result: Any
) -> Any:
    """What lies at an offset; gathered records may each have their own."""
    if isinstance(kind, GatherType):
        pointers = cgutils.unpack_tuple(builder, value)
        offsets = offsets * (kind.width // len(offsets))
        pointers = [moved(builder, *pair) for pair in zip(pointers, offsets, strict=True)]
        if isinstance(result, GatherType):
            return cgutils.pack_array(builder, pointers)
        lanes = result.llvm(ir.Undefined)
        for lane, pointer in enumerate(pointers):
            item = builder.load(builder.bitcast(pointer, result.llvm.element.as_pointer()))
            lanes = builder.insert_element(lanes, item, INDEX(lane))
        return lanes
    (offset,) = offsets
    if isinstance(kind, ColumnsType):
        pointer = moved(builder, value, builder.mul(offset, WORD(kind.width)))
    else:
        pointer = moved(builder, builder.extract_value(value, 0), offset)
    if isinstance(result, ManyType):
        return builder.insert_value(value, pointer, 0) if isinstance(result, BlockType) else pointer
    lanes = builder.load(_vector(builder, pointer, result), align=4)
    return (
        builder.icmp_signed("!=", lanes, lanes.type(None))
        if result.item == types.boolean
        else lanes
    )


@infer_getattr
class Fields(AttributeTemplate):
    key = ManyType

    def generic_resolve(self, kind: ManyType, name: str) -> Any:
        return kind.part(kind.member.typeof(name))


@lower_getattr_generic(ManyType)
def get_field(context: Any, builder: Any, kind: ManyType, value: Any, name: str) -> Any:
    result, offset = kind.part(kind.member.typeof(name)), kind.member.offset(name)
    if isinstance(kind, BlockType) and isinstance(result, GatherType):
        stride, start = block_kind(kind.member).places[name].stride, builder.extract_value(value, 0)  # type: ignore[union-attr]
        if kind.width == 1:
            start = shift_to_lane(builder, start, stride)
        pointers = [moved(builder, start, offset + lane * stride) for lane in range(kind.width)]
        return cgutils.pack_array(builder, pointers)
    return _part(context, builder, kind, value, [WORD(offset)], result)


def set_field(builder: Any, kind: ManyType, value: Any, name: str, lanes: Any) -> None:
    field, offset = kind.part(kind.member.typeof(name)), kind.member.offset(name)
    if isinstance(kind, ColumnsType):
        builder.store(
            lanes, _vector(builder, moved(builder, value, offset * kind.width), field), align=4
        )
        return
    start = builder.extract_value(value, 0)
    if field.item == types.boolean:
        lanes = builder.zext(lanes, ir.VectorType(WORD, kind.width))
    # LLVM would turn a blend with the very place into a masked store, which is slow on AMD.
    alias = disguised(builder, start) if kind.width > 1 else start
    old = builder.load(_vector(builder, moved(builder, alias, offset), field), align=8)
    lanes = builder.select(active(builder, value), lanes, old)
    builder.store(lanes, _vector(builder, moved(builder, start, offset), field), align=8)


for _kind in (BlockType, ColumnsType):
    lower_setattr_generic(_kind)(
        lambda context, builder, signature, args, name: set_field(
            builder, signature.args[0], args[0], name, args[1]
        )
    )


@infer_global(operator.getitem)
class Item(AbstractTemplate):
    def generic(self, args: Any, keywords: Any) -> Any:
        kind, index = args
        return kind.part(kind.member.dtype)(kind, index) if isinstance(kind, ManyType) else None


@lower_builtin(operator.getitem, ManyType, types.Integer)
@lower_builtin(operator.getitem, GatherType, LanesType)
def get_item(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    (kind, index_kind), (value, index) = signature.args, args
    indices = [index]
    if isinstance(index_kind, LanesType):
        indices = [builder.extract_element(index, INDEX(lane)) for lane in range(kind.width)]
    if context.enable_boundscheck:
        for each in indices:
            cgutils.do_boundscheck(context, builder, each, WORD(kind.member.nitems))
    offsets = [builder.mul(each, WORD(kind.member.dtype.bitwidth // 8)) for each in indices]
    return _part(context, builder, kind, value, offsets, signature.return_type)
