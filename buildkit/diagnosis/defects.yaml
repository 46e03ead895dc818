# The known defects of each release. defects.py explains the fields. Quote a range of versions.

# Read in the published wheel, and reported as tensorflow/tensorflow#112973. 2.22.1 has the folder again.
- framework: tensorflow
  versions: "==2.21.0"
  when: running
  cuda: "<13"
  problem: leaves nvidia/cusolver/lib out of its RUNPATH, so it cannot find libcusolver and uses no GPU
  fix: >-
    Use TensorFlow 2.22.1 or 2.20.0, or add the nvidia/cusolver/lib folder of site-packages to
    LD_LIBRARY_PATH.
  file: third_party/xla/xla/stream_executor/cuda/BUILD
  symptom: cannot dlopen some gpu libraries|libcusolver\.so[.\d]*.{0,40}cannot open shared object

# Seen with the published 2.22.0 and 2.22.1. The line at fault is also in 2.20.0 and 2.21.0.
- framework: tensorflow
  versions: ">=2.16,<2.23"
  when: running
  requirement: numpy<2.6
  problem: cannot be imported with NumPy 2.6, whose issubdtype is a built-in function
  fix: Run `pip install "numpy<2.6"`.

# Both were read in the published wheels' machine code.
- framework: tensorflow
  versions: ">=2.22"
  when: running
  cpu: x86-64-v3
  problem: needs F16C beside AVX, so float16 code crashes on Sandy Bridge and Bulldozer CPUs
  fix: On such a CPU, use TensorFlow 2.20.0, or run `buildkit build cpu-tf-latest`.
  symptom: illegal instruction|sigill
- framework: jax
  versions: ">=0.12"
  when: running
  cpu: x86-64-v3
  problem: needs AVX2, which Intel's CPUs before Haswell and AMD's before Excavator lack
  fix: On such a CPU, use JAX 0.11.2, or run `buildkit build cpu-jax-latest --set cpu=native`.
  symptom: illegal instruction|sigill|built using avx2 instructions

# `check` refuses these in a release, unless a patch changes `file`. No shipped patch set fixes them.
- framework: tensorflow
  versions: ">=2.18,<2.21"
  when: building
  cuda: ">=12.9"
  problem: does not build with CUDA 12.9 or later, whose CUB has changed templates that it specialises
  fix: Set `cuda.version` to 12.8.1, or start from rtx5090-tf-latest.
  file: tensorflow/core/kernels/gpu_prim.h
- framework: tensorflow
  versions: ">=2.18,<2.20"
  when: building
  cuda: ""
  compiler: nvcc
  problem: does not build with nvcc, since it calls a builtin of clang's whenever clang is the host compiler
  fix: Set `cuda.compiler` to clang, or start from rtx5090-tf-latest.
  file: tensorflow/core/util/gpu_device_functions.h
# Measured on the declaration that the file makes, and not on the file, which no wheel holds.
- framework: tensorflow
  versions: "==2.20.*"
  when: building
  cuda: ">=12.8"
  compiler: nvcc
  problem: does not build with nvcc 12.8 or later, which refuses one shared array with several alignments
  fix: Set `cuda.compiler` to clang, or start from rtx5090-tf-latest.
  file: tensorflow/core/kernels/concat_lib_gpu_impl.cu.cc
  verified: false
# Its .bazelrc says so, and the published plugins changed to libc++ and to CUDA 13.4 together.
- framework: jax
  versions: ">=0.12.1"
  when: building
  cuda: "<13.4"
  compiler: nvcc
  problem: is built against libc++, which nvcc refuses before CUDA 13.4
  fix: Set `cuda.version` to 13, or set it to 12 and `cuda.compiler` to clang.
  file: .bazelrc
