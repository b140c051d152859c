// The two tensor classes. Their members are the simulator's own fields, and their methods are generated.
#pragma once

namespace AscendC {

template <typename T> class LocalTensor;
template <typename T> class GlobalTensor;

}  // namespace AscendC

namespace jumar {

// What `tensor(index)` gives. It reads and writes through the tensor, so that the compiler's auto-sync applies.
template <typename Tensor, typename T> struct Element {
    Tensor tensor;
    uint64_t index;

    operator T() const { return tensor.GetValue(index); }
    Element& operator=(T value)
    {
        tensor.SetValue(index, value);
        return *this;
    }
    Element& operator=(const Element& other) { return *this = T(other); }
    Element& operator+=(T value) { return *this = T(*this) + value; }
    Element& operator-=(T value) { return *this = T(*this) - value; }
    Element& operator*=(T value) { return *this = T(*this) * value; }
    Element& operator/=(T value) { return *this = T(*this) / value; }
    Element& operator&=(T value) { return *this = T(*this) & value; }
    Element& operator|=(T value) { return *this = T(*this) | value; }
    Element& operator++() { return *this += 1; }
    Element& operator--() { return *this -= 1; }
    T operator++(int)
    {
        const T before = *this;
        *this = before + 1;
        return before;
    }
};

// What `a + b` gives: a call that waits to be assigned to its destination.
template <typename Call> struct Pending {
    Call call;
};
template <typename Call> Pending(Call) -> Pending<Call>;

}  // namespace jumar

#include "jumar/generated/constructors.h"

namespace AscendC {

// Where a local tensor lies, in bytes and without its type. A length of 0 sets no bound.
struct TBuffAddr {
    uint32_t dataLen = 0, bufferAddr = 0;
    uint8_t logicPos = 0;
    int32_t jumar_allocation = 0;
};

}  // namespace AscendC

namespace jumar {

// What `tensor.address_` gives: a TBuffAddr whose members read and change the tensor.
template <typename Tensor> struct AddressOf {
    Tensor* tensor;

    operator AscendC::TBuffAddr() const { return tensor->jumar_place(); }
#define JUMAR_MEMBER(Type, name)                                                                                      \
    Type get_##name() const { return tensor->jumar_place().name; }                                                    \
    void set_##name(Type value) const                                                                                 \
    {                                                                                                                 \
        AscendC::TBuffAddr place = *this;                                                                             \
        place.name = value;                                                                                           \
        tensor->SetAddr(place);                                                                                       \
    }                                                                                                                 \
    __declspec(property(get = get_##name, put = set_##name)) Type name;
    JUMAR_MEMBER(uint32_t, dataLen) JUMAR_MEMBER(uint32_t, bufferAddr) JUMAR_MEMBER(uint8_t, logicPos)
#undef JUMAR_MEMBER
};

}  // namespace jumar

namespace AscendC {

template <typename T> class LocalTensor {
public:
    using PrimType = T;

    LocalTensor() = default;
    LocalTensor(TPosition position, uint32_t address, uint32_t count)
        : LocalTensor(jumar_construct_LocalTensor<T>(position, address, count))
    {
    }
    template <typename Call> void operator=(const jumar::Pending<Call>& pending) const { pending.call(*this); }
    jumar::Element<LocalTensor, T> operator()(uint32_t index) const { return {*this, index}; }
#include "jumar/generated/LocalTensor.inc"

    TBuffAddr jumar_place() const
    {
        return {uint32_t(jumar_end - jumar_address), uint32_t(jumar_address), uint8_t(jumar_position), jumar_allocation};
    }
    void SetAddr(const TBuffAddr& place)
    {
        jumar_address = jumar_start = place.bufferAddr;
        jumar_end = jumar_address + (place.dataLen ? place.dataLen : UINT32_MAX);
        jumar_position = place.logicPos;
        jumar_allocation = place.jumar_allocation;
    }
    jumar::AddressOf<LocalTensor> jumar_address_of() const { return {const_cast<LocalTensor*>(this)}; }
    __declspec(property(get = jumar_address_of, put = SetAddr)) jumar::AddressOf<LocalTensor> address_;

    // Its position is then set through `address_`.
    void InitBuffer(uint32_t address, uint32_t count)
    {
        SetAddr({uint32_t(count * sizeof(T)), address, uint8_t(jumar_position)});
    }
};

template <typename T> class GlobalTensor {
public:
    using PrimType = T;

    jumar::Element<GlobalTensor, T> operator()(uint64_t index) const { return {*this, index}; }
#include "jumar/generated/GlobalTensor.inc"
};

}  // namespace AscendC
