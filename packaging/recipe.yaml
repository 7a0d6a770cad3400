# Packs the tree that `packaging/conda` has laid out. rattler-build points the engine at conda's own LLVM.
package:
  name: adcc
  version: ${{ env.get("ADCC_VERSION") }}

source:
  path: tree

build:
  script: cp -R bin include lib share "$PREFIX"
  dynamic_linking:
    rpaths: [lib/]
    missing_dso_allowlist: ["*"] # All come from the packages below, which the build does not install.

requirements:
  run:
    - __glibc >=${{ env.get("ADCC_GLIBC") }}
    - clang 22.1.*
    - clangxx 22.1.*
    - flang 22.1.*
    - llvm-tools-22
    - sysroot_${{ target_platform }} >=${{ env.get("ADCC_GLIBC") }}
    # The rules for C++'s library are tested with these headers.
    - libgcc-devel_${{ target_platform }} 12.*
    - libstdcxx-devel_${{ target_platform }} 12.*

about:
  summary: A compiler that differentiates C, C++, Fortran and Rust
  license: (MIT OR Apache-2.0) AND Apache-2.0 WITH LLVM-exception
