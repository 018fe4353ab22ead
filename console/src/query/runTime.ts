/** A query's configuration, in which a schedule's parameters stand for the present, in UTC. */
export function withRunTime(query: string) {
  if (!/@run_(time|date)\b/i.test(query)) return { query };
  const now = new Date().toISOString();
  const parameter = (name: string, type: string, value: string) => ({
    name,
    parameterType: { type },
    parameterValue: { value },
  });
  const queryParameters = [
    parameter("run_time", "TIMESTAMP", now),
    parameter("run_date", "DATE", now.slice(0, 10)),
  ];
  return { query, parameterMode: "NAMED", queryParameters };
}
