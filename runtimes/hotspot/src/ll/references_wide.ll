; Full-width references. Every store that could publish an object is a release, which costs nothing on x86-64.

late ${ref} @read_bits(${ref} %at) | memory(argmem: read) willreturn {
  %value = load atomic ${ref}, ${ref} %at unordered, align 8
  ret ${ref} %value
}

late void @write_bits(${ref} %at, ${ref} readnone %value) | memory(argmem: readwrite) willreturn {
  store atomic ${ref} %value, ${ref} %at release, align 8
  ret void
}

late ${ref} @swap_bits_if(${ref} %at, ${ref} %expected, ${ref} %value) | willreturn {
  %outcome = cmpxchg ${ref} %at, ${ref} %expected, ${ref} %value seq_cst seq_cst
  %found = extractvalue {${ref}, i1} %outcome, 0
  ret ${ref} %found
}

late ${ref} @swap_bits(${ref} %at, ${ref} %value) | willreturn {
  %found = atomicrmw xchg ${ref} %at, ${ref} %value seq_cst
  ret ${ref} %found
}

macro with_field_width(lines)
expand ${lines}(suffix=)
end
