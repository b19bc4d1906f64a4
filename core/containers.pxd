# Growable arrays, access to numpy's memory, and random numbers for compiled code.
# This file stands alone: cimporting it imports no module.

from cpython.buffer cimport (
    PyBUF_C_CONTIGUOUS, PyBUF_FORMAT, PyBuffer_Release, PyObject_GetBuffer,
)
from libc.stdint cimport uint64_t


cdef extern from * namespace "ssplan" nogil:
    """
    #ifndef SSPLAN_CONTAINERS
    #define SSPLAN_CONTAINERS
    #include <cstdint>
    #include <cstdlib>
    #include <cstring>
    #include <new>
    #include <utility>
    #ifdef __linux__
    #include <sys/mman.h>
    #endif
    namespace ssplan {
    // Random reads of a large block mostly wait for address translation, which huge pages spare.
    // A block that fills whole huge pages, with room for malloc's header, is also placed on their borders.
    inline void* grow(void* block, size_t& bytes) {
        #ifdef MADV_HUGEPAGE
        const size_t huge = size_t(2) << 20, page = 4096, header = 64;
        if (bytes >= 4 * huge) {  // in a smaller block, the rounding would cost more than it saves
            bytes = (bytes + header + huge - 1) / huge * huge - header;
            if ((block = std::realloc(block, bytes))) {
                size_t offset = reinterpret_cast<uintptr_t>(block) % page;
                madvise(static_cast<char*>(block) - offset, bytes + offset, MADV_HUGEPAGE);
            }
            return block;
        }
        #endif
        return std::realloc(block, bytes);
    }
    template <class T> class Array {
      public:
        T* data = nullptr;
        Py_ssize_t size = 0;
        Array() = default;
        Array(const Array&) = delete;
        Array& operator=(const Array&) = delete;
        ~Array() { std::free(data); }
        T& operator[](Py_ssize_t index) {
            #ifdef SSPLAN_CHECKED
            if (index < 0 || index >= size) Py_FatalError("ssplan: array index out of range");
            #endif
            return data[index];
        }
        void push(T item) {
            if (size == capacity) reserve(size + 1);
            data[size++] = item;
        }
        T* extend(Py_ssize_t count) {
            if (size + count > capacity) reserve(size + count);
            size += count;
            return data + size - count;
        }
        void resize(Py_ssize_t count, T fill) {
            if (count > capacity) reserve(count);
            for (Py_ssize_t index = size; index < count; ++index) data[index] = fill;
            size = count;
        }
        void assign(Py_ssize_t count, T fill) { size = 0; resize(count, fill); }
        T pop() { T item = back(); --size; return item; }
        T& back() { return (*this)[size - 1]; }
        void clear() { size = 0; }
        void release() { std::free(data); data = nullptr; size = capacity = 0; }
        void swap(Array& other) {
            std::swap(data, other.data);
            std::swap(size, other.size);
            std::swap(capacity, other.capacity);
        }
      private:
        Py_ssize_t capacity = 0;
        __attribute__((noinline)) void reserve(Py_ssize_t count) {
            if (count < capacity + capacity / 2 + 8) count = capacity + capacity / 2 + 8;
            size_t bytes = count * sizeof(T);
            T* grown = static_cast<T*>(grow(static_cast<void*>(data), bytes));
            if (!grown) throw std::bad_alloc();
            data = grown;
            capacity = bytes / sizeof(T);
        }
    };
    // Without the empty asm, GCC takes a function that only prefetches for one without effect, and drops it.
    inline void prefetch(const void* address) { __builtin_prefetch(address); asm volatile(""); }
    }
    #endif
    """
    # A vector of plain data that grows by realloc, which moves large blocks without a copy and so
    # without a peak in memory. Growing invalidates pointers and raises MemoryError on failure.
    # Indices are checked in a build with SSPLAN_SANITIZE=1.
    # Do not write `array[i] = a if c else b`: Cython may keep `a` through a reference that dangles.
    cdef cppclass Array[T]:
        T* data
        Py_ssize_t size
        T& operator[](Py_ssize_t index)
        void push(T item) except +
        T* extend(Py_ssize_t count) except +  # returns the new items, which are not initialised
        void resize(Py_ssize_t count, T fill) except +
        void assign(Py_ssize_t count, T fill) except +
        T pop()
        T& back()
        void clear()
        void release()
        void swap(Array[T]& other)

    void prefetch(const void* address)


cdef inline void* _memory(object array, char code) except? NULL:
    cdef Py_buffer view
    PyObject_GetBuffer(array, &view, PyBUF_C_CONTIGUOUS | PyBUF_FORMAT)
    cdef bint matches = view.format[0] == code
    cdef void* memory = view.buf
    PyBuffer_Release(&view)
    if not matches:
        raise TypeError(f"expected an array of type code '{chr(code)}'")
    return memory


# The memory of a contiguous int32 or float64 array. The caller keeps the array alive.
cdef inline int* ints_of(object array) except? NULL:
    return <int*>_memory(array, b"i")


cdef inline double* doubles_of(object array) except? NULL:
    return <double*>_memory(array, b"d")


# A view of a `ssplan.task.Ragged`, which the caller keeps alive.
cdef struct Lists:
    const int* starts
    const int* items


cdef inline Lists lists_of(object ragged) except *:
    return Lists(ints_of(ragged.starts), ints_of(ragged.items))


# SplitMix64's finaliser (Steele, Lea and Flood, 2014): a bijection that spreads every bit.
cdef inline uint64_t mix(uint64_t bits) noexcept nogil:
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9ULL
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111ebULL
    return bits ^ (bits >> 31)


# Advances `generator`, which its owner seeds with any number, and returns a number in [0, 1).
cdef inline double uniform(uint64_t* generator) noexcept nogil:
    generator[0] += 0x9e3779b97f4a7c15ULL
    return (mix(generator[0]) >> 11) / 9007199254740992.0
