/// What nan8 needs of C++26's std::inplace_vector.
#pragma once

#include <memory>

namespace nan8::binding {

/// It makes only the elements that are added, since a small call would notice the others.
template <class T, int Capacity>
class InplaceVector {
 public:
  InplaceVector() {}  // NOLINT(modernize-use-equals-default): a union's would be deleted
  InplaceVector(const InplaceVector&) = delete;
  ~InplaceVector() { std::destroy_n(room_, size_); }

  T& add() { return *new (&room_[size_++]) T; }

  /// Adds what `make` returns. A copy of that would wait for the narrow stores that made it.
  template <class Make>
  void add(const Make& make) {
    new (&room_[size_]) T(make());
    ++size_;
  }

  int size() const { return size_; }
  T& operator[](size_t i) { return room_[i]; }
  const T& operator[](size_t i) const { return room_[i]; }
  T* begin() { return room_; }
  T* end() { return room_ + size_; }
  const T* begin() const { return room_; }
  const T* end() const { return room_ + size_; }

 private:
  int size_ = 0;
  union {
    T room_[Capacity];
  };
};

}  // namespace nan8::binding
