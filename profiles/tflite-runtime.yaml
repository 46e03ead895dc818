# Run examples/tflite-runtime/fetch-archives.sh first: it gets every `url` below from Debian.
format: 1
description: TensorFlow Lite's Python runtime, from TensorFlow 2.14.1's own source (CPU)
evidence: {level: built, note: "Built on both engines with the same bytes; its smoke test runs five models."}
framework: bazel
source:
  url: tensorflow_2.14.1+dfsg.orig.tar.xz
  sha256: 9dfff0627def4e999f66a80d0fb57fd0651d12d525dcd67d6c24f1e9bca72b93
python: 3.11
toolchain:
  bazel: 6.5.0  # in place of the 6.1.0 that the tree names
  llvm: 20
  build_python: 3.11
  packages: [setuptools, wheel]

patches:
  - ../examples/tflite-runtime/offline-workspace
  - ../examples/tflite-runtime/prebuilt-ruy
  - ../examples/tflite-runtime/wheel-target

bazel:
  targets: [//tensorflow/lite/tools/pip_package:wheel]
  configs: [monolithic, noaws, nogcp, nohdfs, nonccl]  # with -O3, as upstream's packaging script has them
  flags:
    - --copt=-O3
    - --define=tflite_with_xnnpack=false
    - --features=-layering_check  # under clang 20, Bazel 6 takes its own module maps for undeclared headers
    - --linkopt=-Wl,--undefined-version  # upstream's version script names Python 2's entry points

smoke:
  script: ../examples/tflite-runtime/smoke.py
  data:
    - tensorflow/lite/testdata/add.bin
    - tensorflow/lite/testdata/multi_add.bin
    - tensorflow/lite/tools/optimize/testdata/fc_qat.bin
    - tensorflow/lite/tools/optimize/testdata/single_conv_weights_min_0_max_plus_10.bin
    - tensorflow/lite/tools/optimize/testdata/single_softmax_min_minus_5_max_plus_5.bin

pins:
  # The versions that TensorFlow asks for.
  arm_neon_2_x86_sse:
    url: neon-2-sse_0.0.0~git20220912.a15b489.orig.tar.xz
    sha256: 3cfdcb2c40793a3194f9497062f64575e99783dfe15c23451c248946145695ee
  farmhash_archive:
    url: farmhash_0~git20190513.0d859a8.orig.tar.xz
    sha256: e2fc97337d22a598d1b35697c20a9a9c638abccff2793e2cab12d01eec5bc496
  fft2d:
    url: oourafft_1.0.orig.tar.gz
    sha256: 5f4dabc2ae21e1f537425d58a49cdca1c49ea11db0d6271e2a4b27e9697548eb
  flatbuffers:
    url: flatbuffers_23.5.26+dfsg.orig.tar.xz
    sha256: 0d309fd2c47bbbebd450e68d1419c336d53d1b8f5ce47e1f1f7f28f452fc6f3b
  gemmlowp:
    url: gemmlowp_0.0~git20211220.e844ffd.orig.tar.xz
    sha256: b43ad962deaa41ba6727888a48ecf4dad181a70fcdd82505d9dbdcc8388a98e7

  # Other versions, since Debian lacks those.
  FXdiv:
    url: fxdiv_0.0~git20200417.b408327.orig.tar.xz
    sha256: 7953482badaf4cb34026c3487c257b8e4ab2df061c019bd6fabbbc12ad52c44b
  bazel_skylib:
    url: bazel-skylib_1.0.3.orig.tar.xz
    sha256: b22f0f38d9a1ac565fce8a43df3d284f6b8e5e8775bda54b5cb687bed46b6ea4
  com_google_absl:
    url: abseil_20240722.0.orig.tar.gz
    sha256: df6d1f5ef540725f3851201176a60486aab332410788465c9877910bb471c34a
    upstream_patches: false  # written for an older Abseil
  cpuinfo:
    url: cpuinfo_0.0~git20250905.877328f.orig.tar.xz
    sha256: 557ca404a3836b9f335a3a06b65ff9fe9dbaaefab7fb5c0185f53d9f33615a10
  eigen_archive:
    url: eigen3_3.4.0.orig.tar.bz2
    sha256: b4c198460eba6f28d34894e3a5710998818515104d6e74e5cc331ce31e46e626
  pthreadpool:
    url: pthreadpool_0.0~git20240616.560c60d.orig.tar.xz
    sha256: 4cc3cbd933b28131d2a34edc54f76af9fb41bc490af5eae1a5bd3cd07ea90708
  pybind11:
    url: pybind11_2.10.3.orig.tar.gz
    sha256: 5d8c4c5dda428d3a944ba3d2a5212cb988c2fae4670d58075a5a49075a6ca315
  rules_cc:
    url: bazel-rules-cc_0.0.4.orig.tar.xz
    sha256: b147e1d69afb30b36616a9c7cf6c661b48e01d79581f36927eb39e04ffc572ff
  rules_java:
    url: bazel-rules-java_4.0.0.orig.tar.xz
    sha256: dcb49111bead562cc76418ccb598ecbb367d6b9d35be8808aa7fa354e9751fb5
  ruy:
    url: libruy-dev_0.0.0~git20230215.21a85fe-2_amd64.deb
    sha256: 8ae5a08f2ae32d497dbd3dce143505da62e1d4ea667e9358cf7ddfd95868c6b8
    upstream_files: false
  pypi_numpy:  # built with NumPy 2's headers, the wheel runs with NumPy 1 too
    pypi: numpy==2.0.2
    sha256: 13e689d772146140a252c3a28501da66dfecd77490b498b168b501835041f951
    only: [numpy/_core/include]
    subdir: numpy/_core/include
    build_file: ../examples/tflite-runtime/numpy.BUILD

  # Loaded, but not used by this target.
  build_bazel_rules_android:
    path: ../examples/tflite-runtime/absent-rules
  com_github_grpc_grpc:
    path: ../examples/tflite-runtime/absent-rules
    upstream_patches: false
  com_google_protobuf:
    path: ../examples/tflite-runtime/absent-rules
    upstream_patches: false
