// Shows Kubernetes' quantities as people say them: 3.001 CPUs for 3001m, and 1.5 GiB for 1536Mi.

const QUANTITY = /^([+-]?[0-9.]+(?:[eE][+-]?[0-9]+)?)([A-Za-z]*)$/;
const factors = {
  n: 1e-9, u: 1e-6, m: 1e-3, "": 1, k: 1e3, M: 1e6, G: 1e9, T: 1e12, P: 1e15, E: 1e18,
  Ki: 2 ** 10, Mi: 2 ** 20, Gi: 2 ** 30, Ti: 2 ** 40, Pi: 2 ** 50, Ei: 2 ** 60,
};
const byteUnits = ["B", "KiB", "MiB", "GiB", "TiB", "PiB"];

// numberOf is NaN for what is not a quantity.
function numberOf(quantity) {
  const [, digits, suffix] = QUANTITY.exec(quantity) ?? [];
  return Number(digits) * factors[suffix];
}

function rounded(number, decimals) {
  return String(Number(number.toFixed(decimals)));
}

// countText is for CPUs and GPUs. It loses nothing, since Kubernetes counts them in thousandths.
export function countText(quantity) {
  const count = numberOf(quantity);
  return Number.isNaN(count) ? quantity : rounded(count, 3);
}

export function memoryText(quantity) {
  const bytes = numberOf(quantity);
  if (Number.isNaN(bytes)) return quantity;
  if (bytes === 0) return "0";

  const power = Math.max(0, byteUnits.findLastIndex((_, index) => bytes >= 1024 ** index));
  return `${rounded(bytes / 1024 ** power, 2)} ${byteUnits[power]}`;
}
