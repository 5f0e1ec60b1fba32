package csharp_test

const unityPackage = "io.github.warren.warren-0.1.0.tgz"
