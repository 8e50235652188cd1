import { expect, test } from 'vitest';
import { totalPrice } from './cart.js';

test('an empty cart is free', () => {
  expect(totalPrice([])).toBe(0);
});

test('the total counts every unit', () => {
  expect(totalPrice([{ price: 4, quantity: 3 }])).toBe(12);
});
