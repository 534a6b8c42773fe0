import { KdNode, KdTreeMap } from '@thi.ng/geom-accel/kd-tree-map'
import type { Pausable } from '../../pausable.js'
import { type Place, squaredDistance } from './ordering.js'

type Entry = [Place, number]
type Node = KdNode<Place, number>

/** A subtree of this many places takes a few milliseconds to build. */
const mostAtOnce = 2048

/** The library's k-d tree, built with a pause before each large subtree. */
export class Tree extends KdTreeMap<Place, number> {
  private readonly deferred: { readonly node: Node; readonly entries: Entry[]; readonly depth: number }[] = []

  static *of(entries: Entry[]): Pausable<Tree> {
    const tree = new Tree(entries[0][0].length, undefined, squaredDistance as Tree['distanceFn'])
    tree.root = tree.buildTree(entries, 0)
    for (let next = tree.deferred.pop(); next; next = tree.deferred.pop()) {
      yield
      Object.assign(next.node, tree.split(next.entries, next.depth))
    }
    return tree
  }

  protected override buildTree(entries: Entry[], depth: number): Node | undefined {
    if (entries.length <= mostAtOnce) return this.split(entries, depth)
    const node = new KdNode(undefined, 0, ...entries[0])
    this.deferred.push({ node, entries, depth })
    return node
  }

  /** A node at the median, whose two sides come from `buildTree`. */
  private split(entries: Entry[], depth: number): Node | undefined {
    return super.buildTree(entries, depth)
  }
}
