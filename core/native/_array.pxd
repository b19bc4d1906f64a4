# The C++ behind containers.pxd. It is text in a .pxd file, so that a plugin needs no include path.

cdef extern from * nogil:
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
