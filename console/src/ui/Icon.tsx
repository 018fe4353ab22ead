const PATHS = {
  bucket: "M2 3h12v3H2zm1 3v7h10V6M6.5 8.7h3",
  check: "m3 8.5 3.2 3.2L13 4.5",
  chevron: "m6 3.5 4.5 4.5L6 12.5",
  clock: "M8 2a6 6 0 1 0 0 12A6 6 0 0 0 8 2m0 3v3.2l2 1.3",
  close: "m4 4 8 8m0-8-8 8",
  copy: "M5.5 5.5h8v8h-8zm-3 5v-8h8",
  dataset: "M3 4c0-2.5 10-2.5 10 0s-10 2.5-10 0v8c0 2.5 10 2.5 10 0V4M3 8c0 2.5 10 2.5 10 0",
  doctor: "M8 1.8 3 3.5v4.2c0 3 2 5.2 5 6.5 3-1.3 5-3.5 5-6.5V3.5zM5.8 8l1.6 1.6 2.9-3.2",
  download: "M8 2.5v8m-3.2-3L8 10.7l3.2-3.2M3 13.5h10",
  error: "M8 2a6 6 0 1 0 0 12A6 6 0 0 0 8 2m0 3v3.5m0 2.4v.1",
  external: "M7 3H3v10h10V9M9.5 2.5h4v4m0-4-6 6",
  file: "M4 2h5l3.5 3.5V14H4zm5 0v3.5h3.5",
  folder: "M2 3.5h4l1.5 1.7H14v7.3H2z",
  info: "M8 2a6 6 0 1 0 0 12A6 6 0 0 0 8 2m0 5.5V11m0-6v.1",
  jobs: "M1.5 8h3l2-5 3 10 2-5h3",
  play: "M4.5 3v10l8-5z",
  plus: "M8 3v10M3 8h10",
  query: "m3 4.5 3.5 3.5L3 11.5M8.5 12H13",
  signOut: "M6.5 2.5H3v11h3.5M7 8h7m-2.5-2.5L14 8l-2.5 2.5",
  stop: "M4 4h8v8H4z",
  table: "M2.5 3h11v10h-11zm0 3.3h11M6.5 6.3V13",
  theme: "M13.5 9.5a5.8 5.8 0 1 1-7-7 4.7 4.7 0 0 0 7 7",
  trash: "M3 4.5h10m-7 0v-2h4v2m2 0-.5 9h-7l-.5-9",
  upload: "M8 11V3M4.8 6 8 2.8 11.2 6M3 13.5h10",
  view: "M1.5 8C4.5 2.5 11.5 2.5 14.5 8c-3 5.5-10 5.5-13 0M8 6.3a1.7 1.7 0 1 0 0 3.4 1.7 1.7 0 0 0 0-3.4",
  warning: "M8 2.5 1.8 13.3h12.4zM8 6.5v3m0 1.9v.1",
};

export type IconName = keyof typeof PATHS;

export function Icon({ name }: { name: IconName }) {
  return (
    <svg class="icon" viewBox="0 0 16 16" aria-hidden="true">
      <path d={PATHS[name]} />
    </svg>
  );
}
