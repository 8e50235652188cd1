/** @param {{ price: number, quantity: number }[]} items */
export function totalPrice(items) {
  return items.reduce((sum, item) => sum + item.price, 0);
}
