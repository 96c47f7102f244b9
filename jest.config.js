// The tests import the built package by its name, as users do.
export default {
  roots: ['<rootDir>/tests'],
  testMatch: ['**/*.test.js'],
  testEnvironment: '<rootDir>/tests/environment.js',
  transform: {},
  testTimeout: 60_000,
  maxWorkers: '100%',
};
