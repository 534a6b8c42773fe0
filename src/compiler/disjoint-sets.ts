/** Union–find over the whole numbers. */
export class DisjointSets {
  private readonly parents: number[] = []

  /** The least member of the set that holds `member`. */
  find(member: number): number {
    const { parents } = this
    let root = member
    while ((parents[root] ?? root) !== root) root = parents[root] = parents[parents[root]] ?? parents[root]
    return root
  }

  join(first: number, second: number): void {
    const one = this.find(first)
    const other = this.find(second)
    while (this.parents.length <= Math.max(one, other)) this.parents.push(this.parents.length)
    this.parents[Math.max(one, other)] = Math.min(one, other)
  }
}
