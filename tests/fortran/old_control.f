! ENTRY, alternate returns, every GO TO, the arithmetic IF, a loop with two ways in, and procedure arguments.
      MODULE MODEL
      CONTAINS
      SUBROUTINE F(X, Y)
      IMPLICIT DOUBLE PRECISION (A-H,O-Z)
      DIMENSION X(6)
      EXTERNAL CUBE
      INTRINSIC DSIN
      CALL SETUP(X(1), X(2))
      Y = 1
      K = 0
      IF (X(3)) 20, 10, 10
   10 Y = Y*X(4)
   20 K = K + 1
      GO TO (30, 40, 50), K
      GO TO 70
   30 ASSIGN 10 TO NEXT
      Y = Y + TWICE(CUBE, X(5))
      GO TO NEXT
   40 CALL APPLY(Y, *10, *60)
   50 Y = Y*TWICE(DSIN, X(6))
      GO TO 20
   60 Y = Y*X(3)
      GO TO 20
   70 END SUBROUTINE
      END MODULE
C
      SUBROUTINE SETUP(P, Q)
      DOUBLE PRECISION P, Q, V, A, B
      SAVE A, B
      A = P*Q
      B = Q
      RETURN
      ENTRY APPLY(V, *, *)
      V = A*V + B
      IF (V .LT. 0) RETURN 1
      RETURN 2
      END
C
      DOUBLE PRECISION FUNCTION TWICE(G, T)
      DOUBLE PRECISION G, T
      TWICE = G(G(T))
      END
C
      DOUBLE PRECISION FUNCTION CUBE(T)
      DOUBLE PRECISION T
      CUBE = T**3
      END
!DIR$ FREE
include 'case.inc'
