// The tests import the built package by its name, as users do.
const common = { roots: ['<rootDir>/tests'], testEnvironment: '<rootDir>/tests/environment.js', transform: {} };

export default {
  projects: [
    { ...common, testMatch: ['**/*.test.js'] },
    // Node chooses the relaxed binary, so the tests of values also run on the one that Safari gets.
    {
      ...common,
      displayName: 'plain SIMD',
      testMatch: ['**/{onnx,pipeline,streaming,tensorflow}/*.test.js'],
      setupFiles: ['<rootDir>/tests/plain-simd.js'],
    },
  ],
  globalSetup: '<rootDir>/tests/install-tools.js',
  testTimeout: 60_000,
  maxWorkers: '100%',
};
